import { join } from 'node:path';
import { CheckoutError } from '../../adapters/git/checkout.ts';
import { GitError } from '../../adapters/git/git.ts';
import type { Remote } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { TREE_FILE } from '../../adapters/git/tracker-scripts.ts';
import type { FinishedTurn, WorkspaceState } from '../../adapters/git/workspace.ts';
import { saveResult } from '../../adapters/store/results.ts';
import type { SessionEnd } from '../../core/record/sessions.ts';
import { keys } from '../../core/store-keys.ts';
import { commitMessage } from '../../core/wording/comments.ts';
import type { Base } from '../base.ts';
import { takeProposal } from '../graph/plan.ts';
import { type Attempt, accessOf } from './attempt.ts';
import { saveCheckpoint } from './checkpoints.ts';

/** Takes the coordinator's finished work out of the workspace and into the store, as a commit when it is done. */
export async function collect(
  attempt: Attempt,
  base: Base,
  state: WorkspaceState,
  { result }: FinishedTurn,
): Promise<SessionEnd> {
  const { services, watch, fence } = attempt;
  try {
    const tree = await saveCheckpoint(attempt, state);
    await saveResult(services, watch.record, fence, result);
    if (result.status === 'graph') return await takeProposal(attempt, base, result, tree !== state.cleanTree);
    if (result.status === 'done' && accessOf(attempt) === 'read') return { kind: 'planned' };
    if (result.status !== 'done') return { kind: result.status, result: fence };
    const skipped = await attempt.workspace.skipped();
    if (skipped) throw new CheckoutError(skipped);
    const isClean = tree === state.cleanTree && !watch.record.work.head;
    return (
      (isClean ? undefined : await commit(attempt, base.remote, state, result.summary)) ?? {
        kind: 'unchanged',
        result: fence,
      }
    );
  } catch (error) {
    return blameWork(error);
  }
}

/** What is wrong with the files that the agent left fails its session. Any other error is thrown on. */
export function blameWork(error: unknown): { kind: 'failed'; reason: string } {
  const isTheWork = error instanceof CheckoutError || (error instanceof GitError && error.output.includes('fsck'));
  if (!isTheWork) throw error;
  return { kind: 'failed', reason: `its work could not be committed: ${error.message}` };
}

async function commit(
  attempt: Attempt,
  remote: Remote,
  { base }: WorkspaceState,
  summary: string,
): Promise<SessionEnd | undefined> {
  const { services, watch, workspace, mirror, scratch, fence } = attempt;
  const { record } = watch;
  const { head, merging } = record.work;
  const parent = head?.sha ?? base;
  const parents = merging ? [parent, merging] : [parent];
  for (const each of parents) if (each !== base) await mirror.ensureCommit(remote, each);
  const staging = await Staging.create(scratch, mirror);
  const saved = await staging.import(join(workspace.exchange, TREE_FILE));
  const [tree, parentTree] = await staging.treesOf(saved, parent);
  if (!merging && tree === parentTree) return undefined;

  const bundle = join(scratch, 'candidate.bundle');
  const sha = await staging.commit(tree, parents, commitMessage(record.work.title, record.number, summary), bundle);
  await services.store.upload(keys.candidate(record, sha), bundle);
  return { kind: 'changed', candidate: { sha, parents, result: fence } };
}
