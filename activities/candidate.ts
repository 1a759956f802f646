import { join } from 'node:path';
import { isWholeBundle } from '../adapters/git/bundle.ts';
import type { Mirror, Remote } from '../adapters/git/mirror.ts';
import { Staging } from '../adapters/git/staging.ts';
import type { Store } from '../adapters/store/store.ts';
import { DamagedFile } from '../core/errors.ts';
import type { Candidate } from '../core/issue/state.ts';
import type { IssueRef } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import type { CommitInput } from '../core/workflow-inputs.ts';
import type { Ports } from './ports.ts';

/** Brings a candidate from the store to this host. */
export async function stageCandidate(
  ports: Ports<'store'>,
  { mirror, remote, scratch }: { mirror: Mirror; remote: Remote; scratch: string },
  issue: IssueRef,
  { sha, parents }: Candidate,
): Promise<Staging> {
  const bundle = join(scratch, 'candidate.bundle');
  for (const commit of parents.length > 0 ? parents : [sha]) await mirror.ensureCommit(remote, commit);
  const staging = await Staging.create(scratch, mirror, remote.signal);
  if (parents.length > 0) await importStored(ports, staging, { issue, sha }, bundle);
  return staging;
}

/** Imports a commit's bundle from the store, and leaves it in `file`. */
export async function importStored(
  ports: Ports<'store'>,
  staging: Staging,
  { issue, sha }: CommitInput,
  file: string,
): Promise<void> {
  const key = keys.candidate(issue, sha);
  if ((await importBundle(ports.store, staging, { issue, key }, file)) !== sha) throw new DamagedFile(issue, key);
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
