import { join } from 'node:path';
import type { Mirror, Remote } from '../adapters/git/mirror.ts';
import { Staging } from '../adapters/git/staging.ts';
import type { IssueRef } from '../core/names.ts';
import type { Candidate } from '../core/record/work.ts';
import { keys } from '../core/store-keys.ts';
import type { CommitInput } from '../core/workflow-inputs.ts';
import type { Services } from './services.ts';

/** Brings a candidate from the store to this host. */
export async function stageCandidate(
  services: Services,
  { mirror, remote, scratch }: { mirror: Mirror; remote: Remote; scratch: string },
  issue: IssueRef,
  { sha, parents }: Candidate,
): Promise<{ staging: Staging }> {
  const bundle = join(scratch, 'candidate.bundle');
  for (const commit of parents.length > 0 ? parents : [sha]) await mirror.ensureCommit(remote, commit);
  const staging = await Staging.create(scratch, mirror, remote.signal);
  if (parents.length > 0) await importStored(services, staging, { issue, sha }, bundle);
  return { staging };
}

/** Imports a commit's bundle from the store, and leaves it in `file`. */
export async function importStored(
  { store }: Services,
  staging: Staging,
  { issue, sha }: CommitInput,
  file: string,
): Promise<void> {
  if (!(await store.download(keys.candidate(issue, sha), file)))
    throw new Error(`The store has lost the commit ${sha}.`);
  if ((await staging.import(file)) !== sha) throw new Error(`The store's bundle of ${sha} holds another commit.`);
}
