// What the ways of moving work with git have in common.

import { join } from 'node:path';
import { type Merged, withMarkers } from '../../adapters/git/merge.ts';
import type { Mirror, Remote } from '../../adapters/git/mirror.ts';
import type { Staging } from '../../adapters/git/staging.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import type { Synced } from '../../core/record/branch.ts';
import type { LiveRecord } from '../../core/record/record.ts';
import { keys } from '../../core/store-keys.ts';
import type { Services } from '../services.ts';

export interface Site {
  services: Services;
  record: LiveRecord;
  base: string;
  defaultBranch: string;
  mirror: Mirror;
  remote: Remote;
  scratch: string;
}

export type Change = (record: LiveRecord) => void;

export async function fetchTip({ mirror, remote, base }: Site): Promise<string> {
  const tip = await mirror.fetchBranch(remote, base);
  if (!tip) throw new Error(`The base branch ${base} is gone.`);
  return tip;
}

export async function commitMerged(
  site: Site,
  staging: Staging,
  { tree, conflicts }: Merged,
  parents: string[],
  message: string,
): Promise<Synced['commit']> {
  const file = join(site.scratch, 'merged.bundle');
  const sha = await staging.commit(tree, parents, message, file);
  const bundle = keys.candidate(site.record, sha);
  await site.services.store.upload(bundle, file);
  const marked = await withMarkers(staging, sha, conflicts);
  return { sha, bundle, conflicts, unmarked: conflicts.filter((path) => !marked.includes(path)) };
}

/** Stores the message that tells the agent what has changed under it. */
export async function withNote({ services, record }: Site, moved: Omit<Synced, 'note'>, text: string): Promise<Synced> {
  const note = `note-${moved.commit?.sha ?? moved.head}-${record.fence}`;
  await saveMessage(services.store, record, note, text);
  return { ...moved, note };
}
