// Shared by the git operations of `sync`: taking in commits, merging the base and replaying.

import { join } from 'node:path';
import { type Merged, withMarkers } from '../../adapters/git/merge.ts';
import type { Mirror, Remote } from '../../adapters/git/mirror.ts';
import type { Staging } from '../../adapters/git/staging.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import type { Synced } from '../../core/issue/events.ts';
import type { ActiveRecord } from '../../core/issue/record.ts';
import { keys } from '../../core/store-keys.ts';
import type { Ports } from '../ports.ts';

export interface SyncContext {
  ports: Ports<'store'>;
  record: ActiveRecord;
  base: string;
  defaultBranch: string;
  mirror: Mirror;
  remote: Remote;
  scratch: string;
}

export async function fetchTip({ mirror, remote, base }: SyncContext): Promise<string> {
  const tip = await mirror.fetchBranch(remote, base);
  if (!tip) throw new Error(`The base branch ${base} is gone.`);
  return tip;
}

export async function commitMerged(
  ctx: SyncContext,
  staging: Staging,
  { tree, conflicts }: Merged,
  parents: string[],
  message: string,
): Promise<Synced['commit']> {
  const file = join(ctx.scratch, 'merged.bundle');
  const sha = await staging.commit(tree, parents, message, file);
  const bundle = keys.candidate(ctx.record, sha);
  await ctx.ports.store.upload(bundle, file);
  const marked = await withMarkers(staging, sha, conflicts);
  return { sha, bundle, conflicts, unmarked: conflicts.filter((path) => !marked.includes(path)) };
}

/** Stores the message that tells the agent what has changed under it. */
export async function withNote(ctx: SyncContext, moved: Omit<Synced, 'note'>, text: string): Promise<Synced> {
  const note = `note-${moved.commit?.sha ?? moved.head}-${ctx.record.lastAttempt}`;
  await saveMessage(ctx.ports.store, ctx.record, note, text);
  return { ...moved, note };
}
