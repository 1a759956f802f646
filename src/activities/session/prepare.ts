import { CheckoutError } from '../../adapters/git/checkout.ts';
import { readWorkspaceState, removeWorkspace, type WorkspaceState } from '../../adapters/git/workspace.ts';
import { short } from '../../core/names.ts';
import type { Checkpoint, Hold } from '../../core/record/record.ts';
import { clipStart } from '../../core/wording/text.ts';
import { type Base, MAX_HOLD_OUTPUT } from '../base.ts';
import { runCommands, staged } from '../commands.ts';
import type { Attempt } from './attempt.ts';
import { downloadCheckpoint, saveCheckpoint } from './checkpoints.ts';

/** This host's workspace, unless the work has gone further on another since. */
export async function localState({ workspace, watch }: Attempt): Promise<WorkspaceState | undefined> {
  const state = await readWorkspaceState(workspace.folder);
  return state && state.fence >= (watch.record.work.checkpoint?.fence ?? 0) ? state : undefined;
}

/** Makes the workspace ready for a turn: as it was left, from the last checkpoint, or new. */
export async function prepareWorkspace(attempt: Attempt, base: Base): Promise<WorkspaceState | { hold: Hold }> {
  const { services, watch, fence } = attempt;
  const local = await localState(attempt);
  if (local) {
    // Work that has no edits yet follows the default branch.
    const follows = local.base !== base.head && !watch.record.work.pushed && (await isUnedited(attempt, local));
    if (!follows) return { ...local, fence };
  }
  const { work = watch.record.work } = await services.records.load(watch.record);
  const start = work.checkpoint?.edited ? work.checkpoint.base : (work.pushed ?? base.head);
  return build(attempt, base, start, work.checkpoint);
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
  start: string,
  checkpoint: Checkpoint | undefined,
): Promise<WorkspaceState | { hold: Hold }> {
  const { services, workspace, mirror, scratch, fence, watch, job } = attempt;
  const { signal } = job;
  const { branch, requires } = watch.record.work;
  if (start !== head) await mirror.ensureCommit(remote, start);
  for (const commit of checkpoint ? [] : requires) {
    if (await mirror.contains(head, commit)) continue;
    throw new Error(`The default branch does not contain ${short(commit)} yet, which closed a blocking Issue.`);
  }
  if (await mirror.hasSubmodules(start)) {
    return { hold: { kind: 'unsupported', reason: 'The repository has submodules, which Control cannot check out.' } };
  }

  await removeWorkspace(workspace.folder);
  await workspace.checkout.checkOut(start, branch, signal);
  const place = { checkout: workspace.checkout, scratch, signal };
  const { checks, output, refused } = await runCommands(services, place, staged('setup', policy.setup));
  const failed = checks.find((check) => !check.passed);
  if (failed) {
    await removeWorkspace(workspace.folder);
    const reason = `Setup did not finish: ${failed.command} ${failed.outcome}. ${refused}`.trim();
    return { hold: { kind: 'setup', reason, output: clipStart(output, MAX_HOLD_OUTPUT) } };
  }
  const cleanTree = await workspace.markClean(start, signal);

  // The edits come after setup: they may be half done, and setup must not trip over them.
  if (checkpoint) {
    await downloadCheckpoint(attempt, checkpoint);
    await workspace.restoreConversation(signal);
    if (checkpoint.edited) await workspace.restoreEdits(signal);
  }
  return { fence, base: start, cleanTree, conversations: { ...checkpoint?.conversations } };
}
