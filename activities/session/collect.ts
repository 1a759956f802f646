import { join } from 'node:path';
import { isEqual } from 'es-toolkit';
import { GitError } from '../../adapters/git/git.ts';
import type { Mirror } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { CheckoutError } from '../../adapters/workspaces/checkout.ts';
import { TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { SavedWork, WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import { currentTitle } from '../../core/issue/description.ts';
import type { SessionEnd, Unfinished } from '../../core/issue/events.ts';
import type { Candidate } from '../../core/issue/state.ts';
import { keys } from '../../core/store-keys.ts';
import { fileList } from '../../core/wording/checks.ts';
import { commitMessage } from '../../core/wording/description.ts';
import { makeCommit } from '../commit.ts';
import { leaveGraph, type Planned, type Proposal, takePlanOrAnswer, takeProposal } from '../features.ts';
import type { Base } from '../origin.ts';
import { type Attempt, type FinishedState, failed } from './attempt.ts';
import { hasEdits, saveCheckpoint } from './checkpoints.ts';

/** Takes the coordinator's finished work out of the workspace and into the store, as a commit when it is done. */
export async function collect(
  attempt: Attempt,
  base: Base,
  state: FinishedState,
): Promise<SessionEnd | Proposal | Planned> {
  const { result } = state.finished;
  const { ports, watch, id } = attempt;
  try {
    const saved = await saveCheckpoint(attempt, state);
    await saveResult(ports, watch.record, id.number, result);
    const planned = takePlanOrAnswer(attempt, result, hasEdits(state, saved));
    if (planned) return planned;
    if (result.status === 'graph') return await takeProposal(attempt, base, result, hasEdits(state, saved));
    if (result.status === 'question' || result.status === 'blocked') return { kind: result.status, result: id.number };
    if (!saved) return leaveGraph(attempt, result);
    if (saved.skipped) throw new CheckoutError(saved.skipped);
    const leftOut = fileList(saved.inSubmodules.map((path) => ports.redactor.scrub(path)));
    const isClean = saved.tree === state.cleanTree && !watch.record.work.delivery.head;
    const candidate = isClean ? undefined : await commit(attempt, base, state, saved, result);
    return candidate ? { kind: 'changed', candidate, leftOut } : { kind: 'unchanged', result: id.number, leftOut };
  } catch (error) {
    return failOnBadFiles(attempt, error);
  }
}

/** Fails the session if the error is caused by the agent's files. Rethrows any other error. */
export function failOnBadFiles(attempt: Attempt, error: unknown): Unfinished {
  const isTheWork = error instanceof CheckoutError || (error instanceof GitError && error.output.includes('fsck'));
  if (!isTheWork) throw error;
  return failed(attempt, `its work could not be committed: ${error.message}`);
}

async function commit(
  attempt: Attempt,
  { remote, policy, head: tip }: Base,
  { base }: WorkspaceState,
  { folder, forkPoint }: SavedWork,
  { title, summary }: AgentResult,
): Promise<Candidate | undefined> {
  const { ports, watch, mirror, scratch, id } = attempt;
  const { record } = watch;
  const { head } = record.work.delivery;
  const { merging } = record.work.edits;
  for (const each of [head?.sha, merging]) if (each && each !== base) await mirror.ensureCommit(remote, each);
  const known = [head?.sha ?? base, ...(merging ? [merging] : [])];
  const replaced = head ? merging : base;
  const pulled = forkPoint !== base && (await isNewer(mirror, forkPoint, known, replaced)) ? forkPoint : undefined;
  // What the agent pulled in is the base's, not its change, and must go should the base lose it.
  const parents = pulled ? [...(head ? [head.sha] : []), pulled] : known;
  const [parent = base, merged] = parents;
  const staging = await Staging.create(scratch, mirror);
  const saved = await staging.import(join(folder, TREE_FILE));
  const [tree, parentTree] = await staging.treesOf(saved, parent);
  if (!merged && tree === parentTree) return undefined;

  const made = { parents, tree, result: id.number, session: id.session };
  const { change } = record.work;
  // The agent only gave its reasons. A new commit would have to pass again, as a check may read its message.
  const isKept =
    attempt.session.cause === 'evidence' &&
    change.state === 'verified' &&
    change.verdict.policyFrom === tip &&
    change.candidate.tree === tree &&
    isEqual(change.candidate.parents, parents) &&
    (title === undefined || title === currentTitle(record.work));
  if (isKept) return { ...change.candidate, ...made };

  const bundle = join(scratch, 'candidate.bundle');
  const message = commitMessage(title ?? currentTitle(record.work), record.number, summary);
  const sha = await makeCommit(
    { ports, record, staging, remote },
    { tree, parents, message, signsOff: policy.sign_off },
    bundle,
  );
  await ports.store.upload(keys.candidate(record, sha), bundle);
  return { sha, ...made };
}

/**
 * Whether the agent has merged, or rebased onto, a commit that the work does not build on yet. It must contain the
 * parent that it replaces, or a withdrawn commit's files would pass for the agent's.
 */
async function isNewer(mirror: Mirror, commit: string, known: string[], replaced?: string): Promise<boolean> {
  if (!commit || !(await mirror.holds(commit))) return false;
  for (const each of known) if (await mirror.contains(each, commit)) return false;
  return !replaced || mirror.contains(commit, replaced);
}
