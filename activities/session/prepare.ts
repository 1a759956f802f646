import { git } from '../../adapters/git/git.ts';
import { parseJson } from '../../adapters/store/documents.ts';
import { type Built, buildCheckout, type Preparation, withoutSetUp } from '../../adapters/workspaces/build.ts';
import { CheckoutError } from '../../adapters/workspaces/checkout.ts';
import { failureIn } from '../../adapters/workspaces/commands.ts';
import { refreshSubmodules } from '../../adapters/workspaces/contents.ts';
import { CHECKOUT_FILE, TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import {
  finishedTurn,
  readWorkspaceState,
  removeWorkspace,
  type WorkspaceState,
} from '../../adapters/workspaces/workspace.ts';
import { oldestUsableAttempt } from '../../core/issue/conversation.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { roleId } from '../../core/issue/role.ts';
import type { Blocker } from '../../core/issue/state.ts';
import { short } from '../../core/names.ts';
import { CheckOutputs } from '../check-outputs.ts';
import type { Base } from '../origin.ts';
import { type Attempt, accessOf, conversationOf } from './attempt.ts';
import { FINISHED_FILE, hasEdits, saveCheckpoint } from './checkpoints.ts';
import { restore, type Start } from './restore.ts';
import { reportingSetUp, setUpBlocker } from './set-up.ts';

type Prepared = WorkspaceState | { blocker: Blocker };

/** This host's workspace, unless the work has gone further elsewhere since. */
export async function localState(attempt: Attempt): Promise<WorkspaceState | undefined> {
  const state = await readWorkspaceState(attempt.workspace.folder, (message) => attempt.ports.log.warn(message));
  return state && state.attempt >= oldestUsableAttempt(conversationOf(attempt)) ? state : undefined;
}

/** Makes the workspace ready for a turn: as it was left, from the last checkpoint, or new. */
export async function prepareWorkspace(attempt: Attempt, base: Base): Promise<Prepared> {
  const { ports, id } = attempt;
  const local = await localState(attempt);
  if (local) {
    // Work that has no edits yet follows the default branch.
    const follows = local.base !== base.head && !isPinned(attempt) && (await isUnedited(attempt, local));
    if (!follows) {
      if (base.policy.submodules) await refreshSubmodules(base.upstream, local.base);
      if (await attempt.workspace.catchUp(base.upstream, local.base, attempt.job.signal))
        return { ...local, attempt: id.number };
      ports.log.warn(`${attempt.workspace.folder}/tracker is damaged. The last checkpoint takes its place.`);
    }
  }
  return build(attempt, base);
}

function isPinned({ runner, watch }: Attempt): boolean {
  return runner.hasOwnTree || watch.record.work.delivery.head !== undefined;
}

function startOf(attempt: Attempt, record: IssueRecord, { head: newest, isPartial }: Base): Start {
  const { checkpoint, startingCommit } = conversationOf(attempt, record);
  const { head } = record.work.delivery;
  const archive = checkpoint && `${checkpoint.key}/${CHECKOUT_FILE}`;
  if (isPartial)
    return { start: newest, archive, edits: checkpoint?.edited ? `${checkpoint.key}/${TREE_FILE}` : undefined };
  const isNewer = startingCommit && startingCommit.attempt > (checkpoint?.attempt ?? 0);
  if (isNewer || (startingCommit && attempt.runner.hasOwnTree && !checkpoint?.edited))
    return { start: startingCommit.base, edits: startingCommit.bundle };
  if (checkpoint?.edited) return { start: checkpoint.base, edits: `${checkpoint.key}/${TREE_FILE}`, archive };
  const start = head ? (checkpoint?.base ?? head.sha) : newest;
  return { start, archive: start === checkpoint?.base ? archive : undefined };
}

/** Checks by making a checkpoint, which the new workspace then takes its conversation from. */
async function isUnedited(attempt: Attempt, state: WorkspaceState): Promise<boolean> {
  if (Object.keys(state.conversations).length === 0) return true;
  const claimed = { ...state, attempt: attempt.id.number };
  await attempt.workspace.writeState(claimed);
  try {
    return !hasEdits(state, await saveCheckpoint(attempt, claimed));
  } catch (error) {
    if (error instanceof CheckoutError) return false;
    throw error;
  }
}

/** Fetches the commits that a new workspace starts from. They must contain those of the Issues that blocked this one. */
async function fetchCommits(attempt: Attempt, record: IssueRecord, base: Base, from: Start): Promise<void> {
  const { mirror } = attempt;
  const { remote, head, isPartial } = base;
  const { requires, edits } = record.work;
  const { checkpoint, startingCommit } = conversationOf(attempt, record);
  const start = (isPartial && startingCommit?.base) || from.start;
  for (const commit of [start, edits.merging ?? head]) if (commit !== head) await mirror.ensureCommit(remote, commit);
  for (const commit of checkpoint ? [] : requires) {
    if (await mirror.contains(start, commit)) continue;
    throw new Error(`The default branch does not contain ${short(commit)} yet, which closed a blocking Issue.`);
  }
}

async function setUp(attempt: Attempt, base: Base, commit: string, policy: Preparation): Promise<Built> {
  const { ports, workspace, watch, job } = attempt;
  const { upstream, isPartial } = base;
  await removeWorkspace(workspace.folder);
  const wanted = {
    checkout: workspace.checkout,
    upstream,
    commit,
    branch: watch.record.work.branch,
    policy,
    isForAgent: true,
    signal: job.signal,
  };
  const outputs = new CheckOutputs();
  const built = await reportingSetUp(attempt, (progress) =>
    buildCheckout(ports, { ...wanted, progress: { ...progress, onEnd: outputs.onEnd } }),
  );
  // The commands may need files that a part of the repository lacks.
  const lacksFiles = isPartial && ['install', 'setup'].includes(failureIn(built)?.stage ?? '');
  if (lacksFiles) return setUp(attempt, base, commit, withoutSetUp(policy));
  const { session, role } = attempt.id;
  if (failureIn(built))
    await outputs.save(ports.store, watch.record, { kind: 'set-up', sha: commit, session, node: roleId(role) }, built);
  return built;
}

async function build(attempt: Attempt, base: Base): Promise<Prepared> {
  const { ports, workspace, id } = attempt;
  const record = await ports.records.load(attempt.watch.record);
  const { checkpoint } = conversationOf(attempt, record);
  const from = startOf(attempt, record, base);
  const { start } = from;
  await fetchCommits(attempt, record, base, from);

  const policy = attempt.runner.hasOwnTree && accessOf(attempt) === 'read' ? withoutSetUp(base.policy) : base.policy;
  const built = await setUp(attempt, base, start, policy);
  // The edits come after set-up: they may be half done, and set-up must not trip over them.
  const failure = setUpBlocker(built);
  const restored = failure ? { blocker: failure } : await restore(attempt, base, from, checkpoint?.key);
  if ('blocker' in restored) {
    await removeWorkspace(workspace.folder);
    return restored;
  }

  const result = checkpoint?.finished ? await ports.store.read(`${checkpoint.key}/${FINISHED_FILE}`) : undefined;
  return {
    attempt: id.number,
    base: start,
    altered: built.altered,
    conversations: { ...checkpoint?.conversations },
    ...restored,
    cleanTree: await git(base.upstream.mirror.folder, ['rev-parse', `${start}^{tree}`]),
    notes: checkpoint?.notes,
    finished: parseJson(result, finishedTurn),
  };
}
