import { join } from 'node:path';
import { CheckoutError } from '../../adapters/git/checkout.ts';
import { CONVERSATION_FILE, TREE_FILE } from '../../adapters/git/tracker-scripts.ts';
import {
  type FinishedTurn,
  readWorkspaceState,
  removeWorkspace,
  type WorkspaceState,
} from '../../adapters/git/workspace.ts';
import { short } from '../../core/names.ts';
import { oldestUsableFence } from '../../core/record/retention.ts';
import { type Hold, MAX_HOLD_OUTPUT, type Work } from '../../core/record/work.ts';
import { clipStart } from '../../core/wording/text.ts';
import type { Base } from '../base.ts';
import { runCommands, staged } from '../commands.ts';
import { type Attempt, laneOf } from './attempt.ts';
import { FINISHED_FILE, saveCheckpoint } from './checkpoints.ts';

/** This host's workspace, unless the work has gone further elsewhere since. */
export async function localState(attempt: Attempt): Promise<WorkspaceState | undefined> {
  const state = await readWorkspaceState(attempt.workspace.folder);
  return state && state.fence >= oldestUsableFence(laneOf(attempt)) ? state : undefined;
}

/** Makes the workspace ready for a turn: as it was left, from the last checkpoint, or new. */
export async function prepareWorkspace(attempt: Attempt, base: Base): Promise<WorkspaceState | { hold: Hold }> {
  const { services, watch, fence } = attempt;
  const local = await localState(attempt);
  if (local) {
    // Work that has no edits yet follows the default branch.
    const follows = local.base !== base.head && !isPinned(attempt) && (await isUnedited(attempt, local));
    if (!follows) return { ...local, fence };
  }
  const { work = watch.record.work } = await services.records.load(watch.record);
  return build(attempt, base, work);
}

function isPinned({ node, watch }: Attempt): boolean {
  return node !== undefined || watch.record.work.head !== undefined;
}

/** The commit that a new workspace starts from, and the store's key of the edits that go on top. */
function startOf(attempt: Attempt, work: Work, newest: string): { start: string; edits?: string | undefined } {
  const { checkpoint, footing } = laneOf(attempt, work);
  const { head } = work;
  const isOvertaken = footing && (footing.fence > (checkpoint?.fence ?? 0) || (attempt.node && !checkpoint?.edited));
  if (isOvertaken) return { start: footing.base, edits: footing.bundle };
  if (checkpoint?.edited) return { start: checkpoint.base, edits: `${checkpoint.key}/${TREE_FILE}` };
  return { start: head ? (checkpoint?.base ?? head.sha) : newest };
}

/** Looks by making a checkpoint, which the new workspace then takes its conversation from. */
async function isUnedited(attempt: Attempt, state: WorkspaceState): Promise<boolean> {
  if (Object.keys(state.conversations).length === 0) return true;
  const claimed = { ...state, fence: attempt.fence };
  await attempt.workspace.writeState(claimed);
  try {
    return (await saveCheckpoint(attempt, claimed)) === state.cleanTree;
  } catch (error) {
    if (error instanceof CheckoutError) return false;
    throw error;
  }
}

async function build(
  attempt: Attempt,
  { remote, policy, head }: Base,
  work: Work,
): Promise<WorkspaceState | { hold: Hold }> {
  const { services, workspace, mirror, scratch, fence, job } = attempt;
  const { signal } = job;
  const { branch, requires, merging } = work;
  const { checkpoint } = laneOf(attempt, work);
  const { start, edits } = startOf(attempt, work, head);
  for (const commit of [start, merging ?? head]) if (commit !== head) await mirror.ensureCommit(remote, commit);
  for (const commit of checkpoint ? [] : requires) {
    if (await mirror.contains(start, commit)) continue;
    throw new Error(`The default branch does not contain ${short(commit)} yet, which closed a blocking Issue.`);
  }
  if (await mirror.hasSubmodules(start)) {
    return { hold: { kind: 'unsupported', reason: 'The repository has submodules, which Control cannot check out.' } };
  }

  await removeWorkspace(workspace.folder);
  const cleanTree = await workspace.checkOut(start, branch, signal);
  const setup = attempt.node?.access === 'read' ? [] : policy.setup;
  const place = { record: attempt.watch.record, checkout: workspace.checkout, scratch, signal };
  const { checks, output, refused } = await runCommands(services, place, staged('setup', setup));
  const failed = checks.find((check) => !check.passed);
  if (failed) {
    await removeWorkspace(workspace.folder);
    const reason = `Setup did not finish: ${failed.command} ${failed.outcome}. ${refused}`.trim();
    return { hold: { kind: 'setup', reason, output: clipStart(output, MAX_HOLD_OUTPUT) } };
  }
  if (setup.length > 0) await workspace.markClean(signal);

  // The edits come after setup: they may be half done, and setup must not trip over them.
  if (checkpoint) {
    await download(attempt, `${checkpoint.key}/${CONVERSATION_FILE}`, CONVERSATION_FILE);
    await workspace.restoreConversation(signal);
  }
  if (edits) {
    await download(attempt, edits, TREE_FILE);
    await workspace.restoreEdits(start, signal);
  }
  const result = checkpoint?.finished && (await services.store.read(`${checkpoint.key}/${FINISHED_FILE}`));
  const finished = result ? (JSON.parse(result) as FinishedTurn) : undefined;
  return { fence, base: start, cleanTree, conversations: { ...checkpoint?.conversations }, finished };
}

async function download({ services, workspace }: Attempt, key: string, file: string): Promise<void> {
  if (!(await services.store.download(key, join(workspace.exchange, file))))
    throw new Error(`The store has lost ${key}.`);
}
