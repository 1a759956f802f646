import { execa } from 'execa';
import type { Rejection } from '../../core/record/verdicts.ts';
import type { Candidate } from '../../core/record/work.ts';
import { formatCount, listSome, oneLine } from '../../core/wording/text.ts';
import { type Change, changesBetween, matcher } from './changes.ts';
import { gitEnvironment } from './git.ts';
import { mergeCommits } from './merge.ts';
import type { Staging } from './staging.ts';

export const ALWAYS_PROTECTED = ['.github/**', '**/CODEOWNERS'];
export const MAX_CHANGED_FILES = 3000;
export const MAX_CHANGE_BYTES = 50 * 1024 * 1024;

export interface ChangeRules {
  protectedPaths: string[];
  allowedPaths: string[];
  /** Conflicts that had no markers. */
  unmarked: string[];
  secrets: string[];
}

/** Why the commit must not be published, whatever its checks would say. */
export async function inspectChange(
  staging: Staging,
  { parents: [first, merged], sha }: Candidate,
  rules: ChangeRules,
): Promise<Rejection | undefined> {
  const rejected = (reason: string): Rejection => ({ kind: 'rejected', reason });
  // A person's own commit is on the branch already.
  if (!first) return undefined;
  // What a merge brings in from the base is not this change's doing.
  const start = merged ? (await mergeCommits(staging, first, merged)).tree : first;
  const changes = await changesBetween(staging, start, sha);
  if (changes.length > MAX_CHANGED_FILES) {
    return rejected(
      `it changes ${formatCount(changes.length)} files, and the limit is ${formatCount(MAX_CHANGED_FILES)}.`,
    );
  }
  const nested = changes.filter(({ mode }) => mode === '160000');
  if (nested.length > 0) return rejected(`it adds a git repository inside this one: ${named(nested)}.`);

  const written = changes.filter(({ blob }) => blob !== undefined);
  const blobs = written.map(({ blob }) => `${blob}\n`).join('');
  const sizes =
    written.length === 0 ? [] : (await staging.git(['cat-file', '--batch-check=%(objectsize)'], blobs)).split('\n');
  if (sizes.reduce((sum, size) => sum + Number(size), 0) > MAX_CHANGE_BYTES) {
    return rejected(`the files that it changes are larger than ${MAX_CHANGE_BYTES / 1024 / 1024} MiB together.`);
  }

  const leaking = await withSecrets(staging, written, blobs, rules.secrets);
  if (leaking.length > 0) return rejected(`it contains one of the operator's secrets, in ${named(leaking)}.`);

  const isProtected = matcher([...ALWAYS_PROTECTED, ...rules.protectedPaths]);
  const isAllowed = matcher(rules.allowedPaths);
  const touched = changes.filter(({ path }) => isProtected(path) && !isAllowed(path));
  if (touched.length > 0) return { kind: 'protected', reason: `it changes a protected path: ${named(touched)}.` };
  const doubtful = rules.unmarked.filter((path) => !isAllowed(path)).map((path) => ({ path }));
  if (doubtful.length > 0) {
    return {
      kind: 'protected',
      reason: `a person must accept how it settles a conflict that has no markers: ${named(doubtful)}.`,
    };
  }

  const large = await trackedByLfs(staging, sha, written);
  return large.length > 0 ? rejected(`it writes a file that Git LFS tracks: ${named(large)}.`) : undefined;
}

function named(changes: { path: string }[]): string {
  return listSome(
    changes.map(({ path }) => oneLine(path, 100)),
    5,
  );
}

async function withSecrets(staging: Staging, written: Change[], blobs: string, secrets: string[]): Promise<Change[]> {
  const { stdout } = await execa('git', ['cat-file', '--batch=%(objectsize)'], {
    cwd: staging.folder,
    env: gitEnvironment(),
    extendEnv: false,
    input: blobs,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MAX_CHANGE_BYTES * 2,
  });
  const all = Buffer.from(stdout.buffer, stdout.byteOffset, stdout.byteLength);
  let offset = 0;
  return written.filter(({ path }) => {
    const start = all.indexOf('\n', offset) + 1;
    const content = all.subarray(start, start + Number(all.toString('ascii', offset, start)));
    offset = start + content.length + 1;
    return secrets.some((secret) => content.includes(secret) || path.includes(secret));
  });
}

/** Control has no LFS client, so it would commit the content where a pointer belongs. */
async function trackedByLfs(staging: Staging, sha: string, written: Change[]): Promise<Change[]> {
  await staging.git(['read-tree', sha]);
  const paths = written.map(({ path }) => `${path}\0`).join('');
  const answers = `\0${await staging.git(['check-attr', '--cached', '-z', '--stdin', 'filter'], paths)}`;
  return written.filter(({ path }) => answers.includes(`\0${path}\0filter\0lfs\0`));
}
