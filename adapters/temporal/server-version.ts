// The development server never migrates its database, and Temporal changes the schema between minor versions.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import writeFileAtomic from 'write-file-atomic';
import { SetupError } from '../../core/errors.ts';
import { foldersOf, isProgram } from '../sandbox/host-paths.ts';
import { unlessMissing } from '../store/disk.ts';
import { DATABASE } from './database.ts';

/** The server in the CLI that scripts/bootstrap installs. */
export const PINNED_SERVER = '1.31.0';
const NOTE = 'server-version';
const VERSION = /^(\d+\.\d+)\.\d+(-[\w.]+)?$/;
const VERSION_WITHIN_MS = 60_000;

export interface ServerProgram {
  path: string;
  /** Of the server in it. Not every build of the CLI knows its own. */
  version: string;
}

/**
 * The `temporal` on PATH that can open the database in `folder`. A new database gets the pinned version if that is
 * there. One that has no note gets the first, as it did before notes were kept.
 */
export async function chooseProgram(folder: string): Promise<ServerProgram> {
  const hasDatabase = existsSync(join(folder, DATABASE));
  const wanted = hasDatabase ? await notedVersion(folder) : PINNED_SERVER;
  const others: ServerProgram[] = [];
  const failures: string[] = [];
  const paths = foldersOf(process.env.PATH ?? '').map((each) => join(each, 'temporal'));
  for (const path of paths.filter(isProgram)) {
    const run = await execa(path, ['--version'], { timeout: VERSION_WITHIN_MS, stdin: 'ignore', reject: false });
    const [, version = ''] = /\bserver ([\w.-]+)/i.exec(run.stdout) ?? [];
    if (!VERSION.test(version)) failures.push(`${path} --version failed: ${run.stderr || run.stdout || run.message}`);
    else if (!wanted || schemaOf(version) === schemaOf(wanted)) return { path, version };
    else others.push({ path, version });
  }
  const [first] = others;
  if (!first) {
    throw new SetupError(
      failures[0] ?? 'The temporal command is not on PATH. Start Control with bin/agent-control, which installs it.',
    );
  }
  if (!hasDatabase) return first;
  const found = others.map(({ path, version }) => `${path} has ${version}`).join(', and ');
  throw new SetupError(
    `Temporal Server ${wanted} wrote ${join(folder, DATABASE)}, and another version could damage it: ${found}. ` +
      `Add a Temporal CLI whose --version shows Server ${wanted} anywhere on PATH. ${startAfresh(folder)}`,
  );
}

export async function notedVersion(folder: string): Promise<string | undefined> {
  const note = (await unlessMissing(readFile(join(folder, NOTE), 'utf8')))?.trim() ?? '';
  return VERSION.test(note) ? note : undefined;
}

export async function noteVersion(folder: string, version: string): Promise<void> {
  await writeFileAtomic(join(folder, NOTE), `${version}\n`, { mode: 0o600 });
}

/** For a server that did not start. */
export async function databaseAdvice(folder: string): Promise<string> {
  if (!existsSync(join(folder, DATABASE)) || (await notedVersion(folder))) return '';
  return `If another version of the Temporal CLI wrote ${DATABASE}, put that one first on PATH. ${startAfresh(folder)}`;
}

function startAfresh(folder: string): string {
  return `Or move ${folder} away to start with no histories. The store keeps spend and work, and open runs need a retry.`;
}

/** A pre-release may have any schema. */
function schemaOf(version: string): string {
  return version.replace(VERSION, '$1$2');
}
