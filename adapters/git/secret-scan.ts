import { readFile } from 'node:fs/promises';
import { uniq } from 'es-toolkit';
import { lfsPath } from '../workspaces/inside/names.mjs';
import type { Change } from './changes.ts';
import { unlessNothingFound } from './git.ts';
import { pointersAmong, stageLfs, type UnpublishedLfs } from './lfs.ts';
import type { Staging } from './staging.ts';
import { readBlobs } from './tree.ts';

export interface SecretSearch {
  secrets: string[];
  lfs: UnpublishedLfs;
}

interface Match {
  path: string;
  secret: string;
}

/** The written files that would publish a secret. One that `start` has already, as a test database's password, is none. */
export async function findSecrets(
  staging: Staging,
  start: string,
  written: Change[],
  wanted: SecretSearch,
): Promise<string[]> {
  const found = [
    ...(await withSecrets(staging, written, wanted.secrets)),
    ...(await lfsWithSecrets(staging, written, wanted)),
  ];
  const unpublished: string[] = [];
  for (const secret of uniq(found.map(({ secret }) => secret)))
    if (!(await isIn(staging, start, secret))) unpublished.push(secret);
  return uniq(found.filter(({ secret }) => unpublished.includes(secret)).map(({ path }) => path));
}

async function isIn(staging: Staging, tree: string, secret: string): Promise<boolean> {
  // Git would take each line for a pattern of its own.
  if (secret.includes('\n')) return false;
  const search = staging.git(['grep', '--quiet', '--fixed-strings', '-f', '-', tree], secret);
  return (await unlessNothingFound(search)) !== undefined;
}

async function withSecrets(staging: Staging, written: Change[], secrets: string[]): Promise<Match[]> {
  const contents = await readBlobs(
    staging.folder,
    written.flatMap(({ blob }) => blob ?? []),
  );
  return written.flatMap(({ path }, index) => {
    return secrets
      .filter((secret) => contents[index]?.includes(secret) || path.includes(secret))
      .map((secret) => ({ path, secret }));
  });
}

/** The commit holds only a pointer, but the content is published with it. */
async function lfsWithSecrets(staging: Staging, written: Change[], { lfs, secrets }: SecretSearch): Promise<Match[]> {
  if ((await lfs.list()).length === 0) return [];
  const leaking: Match[] = [];
  for (const file of await stageLfs(staging, await pointersAmong(staging.folder, written), lfs)) {
    const content = await readFile(lfsPath(staging.folder, file.oid));
    for (const secret of secrets) if (content.includes(secret)) leaking.push({ path: file.path, secret });
  }
  return leaking;
}
