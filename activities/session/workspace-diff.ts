import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { compact, filterAsync } from 'es-toolkit';
import { unlessNothingFound } from '../../adapters/git/git.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { saveDiff } from '../../adapters/store/diffs.ts';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { SavedWork } from '../../adapters/workspaces/workspace.ts';
import { roleId } from '../../core/issue/role.ts';
import { keys } from '../../core/store-keys.ts';
import { importBundle } from '../candidate.ts';
import { diffBetween } from '../diff.ts';
import type { Base } from '../origin.ts';
import { type Attempt, conversationOf } from './attempt.ts';

/** Keeps the diff of the workspace in the store, unless that has this tree already. `start` is its commit. */
export async function saveWorkspaceDiff(attempt: Attempt, start: string, saved: SavedWork): Promise<void> {
  const { ports, watch, id, scratch, diffed } = attempt;
  if (!diffed.base || saved.tree === diffed.tree) return;
  const folder = await mkdtemp(join(scratch, 'diff-'));
  try {
    const staging = await Staging.create(folder, diffed.base.upstream.mirror);
    const commit = await staging.import(join(saved.folder, TREE_FILE));
    const from =
      (await earlierNodesWork(attempt, diffed.base, staging, folder)) ??
      (await newestOfBase(diffed.base, staging, start, [watch.record.work.edits.merging, saved.forkPoint]));
    const about = { at: new Date().toISOString(), round: id.round, attempt: id.number, from };
    const diff = await diffBetween(ports, staging, from, commit);
    await saveDiff(ports.store, keys.workspaceDiff(watch.record, roleId(id.role)), { ...about, ...diff });
    diffed.tree = saved.tree;
  } finally {
    await removeTree(folder);
  }
}

/** A partial base has it already. */
async function earlierNodesWork(
  attempt: Attempt,
  base: Base,
  staging: Staging,
  folder: string,
): Promise<string | undefined> {
  const key = attempt.runner.hasOwnTree && !base.isPartial && conversationOf(attempt).startingCommit?.bundle;
  if (!key) return undefined;
  return importBundle(attempt.ports.store, staging, { issue: attempt.watch.record, key }, join(folder, 'start.bundle'));
}

/** What the work has taken in from the base branch is not its change. */
async function newestOfBase(
  { head, upstream }: Base,
  staging: Staging,
  start: string,
  taken: (string | undefined)[],
): Promise<string> {
  if (start === head) return head;
  const held = await filterAsync(compact(taken), (sha) => upstream.mirror.holds(sha));
  return (await unlessNothingFound(staging.git(['merge-base', head, start, ...held]))) ?? start;
}
