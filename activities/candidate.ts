import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isWholeBundle } from '../adapters/git/bundle.ts';
import type { Staging } from '../adapters/git/staging.ts';
import type { Store } from '../adapters/store/store.ts';
import { DamagedFile } from '../core/errors.ts';
import type { Candidate } from '../core/issue/state.ts';
import { keys } from '../core/store-keys.ts';
import type { GitContext } from './origin.ts';

/** Brings a commit from the store into the staging repository. Without parents, it is on GitHub already. */
export async function stageCandidate(ctx: GitContext, { sha, parents }: Candidate): Promise<void> {
  const { ports, record: issue, mirror, remote, staging, scratch } = ctx;
  for (const commit of parents.length > 0 ? parents : [sha]) await mirror.ensureCommit(remote, commit);
  const [key, file] = [keys.candidate(issue, sha), bundleFile(scratch, sha)];
  if (parents.length === 0 || parents.includes(sha) || existsSync(file)) return;
  if ((await importBundle(ports.store, staging, { issue, key }, file)) !== sha) throw new DamagedFile(issue, key);
}

/** Puts a commit of the staging repository into the store. Returns its key. */
export async function storeCandidate(ctx: GitContext, { sha, parents }: Candidate): Promise<string> {
  const [key, file] = [keys.candidate(ctx.record, sha), bundleFile(ctx.scratch, sha)];
  await ctx.staging.bundle(sha, parents, file);
  await ctx.ports.store.upload(key, file);
  return key;
}

function bundleFile(scratch: string, sha: string): string {
  return join(scratch, `${sha}.bundle`);
}

/** Returns the bundle's commit. */
export async function importBundle(
  store: Store,
  staging: Staging,
  { issue, key }: Pick<DamagedFile, 'issue' | 'key'>,
  file: string,
): Promise<string> {
  if (!(await store.download(key, file))) throw new DamagedFile(issue, key);
  return staging.import(file).catch(async (error: unknown) => {
    throw (await isWholeBundle(file)) ? error : new DamagedFile(issue, key);
  });
}
