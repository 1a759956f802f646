import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { GitError, git } from './git.ts';

const HEADER = /^# v[23] git bundle\n(?:@.*\n)*(?:-[0-9a-f]{40}[^\n]*\n)*([0-9a-f]{40}) refs\/control\/[\w-]+\n\n/;
const MAX_HEADER_BYTES = 1024 * 1024;
const CHECKSUM_BYTES = 20;

function headerOf(bytes: Buffer): { size: number; commit: string } | undefined {
  const [header, commit] = HEADER.exec(bytes.toString('latin1', 0, bytes.indexOf('\n\nPACK') + 2)) ?? [];
  return header && commit ? { size: header.length, commit } : undefined;
}

/** Adds a bundle's objects to a repository, and returns its commit. Before git 2.46, `git fetch` checks none. */
export async function unbundle(folder: string, file: string, signal?: AbortSignal): Promise<string> {
  const header = headerOf(await buffer(createReadStream(file, { end: MAX_HEADER_BYTES })));
  if (!header) throw new GitError('index-pack', undefined, `${file} is not a bundle.`);
  const input = createReadStream(file, { start: header.size });
  await git(folder, ['index-pack', '--strict', '--fix-thin', '--stdin'], { input, signal });
  return header.commit;
}

/** After git has refused a bundle: whether the file itself is sound, so that trying again can help. */
export async function isWholeBundle(file: string): Promise<boolean> {
  const bytes = await readFile(file);
  const header = headerOf(bytes);
  if (!header) return false;
  const checksum = hash('sha1', bytes.subarray(header.size, -CHECKSUM_BYTES), 'buffer');
  return checksum.equals(bytes.subarray(-CHECKSUM_BYTES));
}
