import { readFile } from 'node:fs/promises';
import { uniq } from 'es-toolkit';
import { execa } from 'execa';
import { lfsPath } from '../workspaces/inside/names.mjs';
import type { Change } from './changes.ts';
import { GitError, gitEnvironment } from './git.ts';
import { pointersAmong, stageLfs, type UnpublishedLfs } from './lfs.ts';
import type { Staging } from './staging.ts';

export interface Sought {
  secrets: string[];
  lfs: UnpublishedLfs;
}

interface Find {
  path: string;
  secret: string;
}

/** The written files that would publish a secret. One that `start` has already, as a test database's password, is none. */
export async function findSecrets(
  staging: Staging,
  start: string,
  written: Change[],
  sought: Sought,
): Promise<{ path: string }[]> {
  const found = [
    ...(await withSecrets(staging, written, sought.secrets)),
    ...(await lfsWithSecrets(staging, written, sought)),
  ];
  const unpublished: string[] = [];
  for (const secret of uniq(found.map((find) => find.secret)))
    if (!(await isIn(staging, start, secret))) unpublished.push(secret);
  return uniq(found.filter(({ secret }) => unpublished.includes(secret)).map(({ path }) => path)).map((path) => ({
    path,
  }));
}

async function isIn(staging: Staging, tree: string, secret: string): Promise<boolean> {
  // Git would take each line for a pattern of its own.
  if (secret.includes('\n')) return false;
  try {
    await staging.git(['grep', '--quiet', '--fixed-strings', '-f', '-', tree], secret);
    return true;
  } catch (error) {
    if (error instanceof GitError && error.exitCode === 1) return false;
    throw error;
  }
}

async function withSecrets(staging: Staging, written: Change[], secrets: string[]): Promise<Find[]> {
  const { stdout } = await execa('git', ['cat-file', '--batch=%(objectsize)'], {
    cwd: staging.folder,
    env: gitEnvironment(),
    extendEnv: false,
    input: written.map(({ blob }) => `${blob}\n`).join(''),
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  const all = Buffer.from(stdout.buffer, stdout.byteOffset, stdout.byteLength);
  let offset = 0;
  return written.flatMap(({ path }) => {
    const start = all.indexOf('\n', offset) + 1;
    const content = all.subarray(start, start + Number(all.toString('ascii', offset, start)));
    offset = start + content.length + 1;
    return secrets
      .filter((secret) => content.includes(secret) || path.includes(secret))
      .map((secret) => ({ path, secret }));
  });
}

/** The commit holds only a pointer, but the content is published with it. */
async function lfsWithSecrets(staging: Staging, written: Change[], { lfs, secrets }: Sought): Promise<Find[]> {
  if ((await lfs.list()).length === 0) return [];
  const leaking: Find[] = [];
  for (const file of await stageLfs(staging, await pointersAmong(staging.folder, written), lfs)) {
    const content = await readFile(lfsPath(staging.folder, file.oid));
    for (const secret of secrets) if (content.includes(secret)) leaking.push({ path: file.path, secret });
  }
  return leaking;
}
