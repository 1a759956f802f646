import { join } from 'node:path';
import { CheckoutError } from '../../adapters/git/checkout.ts';
import { GitError } from '../../adapters/git/git.ts';
import type { Remote } from '../../adapters/git/mirror.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { type FinishedTurn, TREE_FILE, type WorkspaceState } from '../../adapters/git/workspace.ts';
import type { SessionEnd } from '../../core/record/sessions.ts';
import { keys } from '../../core/store-keys.ts';
import { commitMessage } from '../../core/wording/comments.ts';
import { saveResult } from '../agent-words.ts';
import type { Attempt } from './attempt.ts';
import { saveCheckpoint } from './checkpoints.ts';

/** Takes a finished turn's work out of the workspace and into the store, as a commit when it is done. */
export async function collect(
  attempt: Attempt,
  remote: Remote,
  state: WorkspaceState,
  { result }: FinishedTurn,
): Promise<SessionEnd> {
  const { services, watch, fence } = attempt;
  try {
    const [tree] = await Promise.all([
      saveCheckpoint(attempt, state),
      saveResult(services, watch.record, fence, result),
    ]);
    if (result.status !== 'done') return { kind: result.status, result: fence };
    const isClean = tree === state.cleanTree && !watch.record.work.pushed;
    return (
      (isClean ? undefined : await commit(attempt, remote, state, result.summary)) ?? {
        kind: 'unchanged',
        result: fence,
      }
    );
  } catch (error) {
    const isTheWork = error instanceof CheckoutError || (error instanceof GitError && error.output.includes('fsck'));
    if (!isTheWork) throw error;
    return { kind: 'failed', reason: `its work could not be committed: ${error.message}` };
  }
}

async function commit(
  attempt: Attempt,
  remote: Remote,
  { base }: WorkspaceState,
  summary: string,
): Promise<SessionEnd | undefined> {
  const { services, watch, workspace, mirror, scratch, fence } = attempt;
  const { record } = watch;
  const parent = record.work.pushed ?? base;
  if (parent !== base) await mirror.ensureCommit(remote, parent);
  const staging = await Staging.create(scratch, mirror);
  const tree = await staging.treeOf(await staging.import(join(workspace.exchange, TREE_FILE)));
  if (tree === (await staging.treeOf(parent))) return undefined;

  const bundle = join(scratch, 'candidate.bundle');
  const sha = await staging.commit(tree, parent, commitMessage(record.work.title, record.number, summary), bundle);
  await services.store.upload(keys.candidate(record, sha), bundle);
  return { kind: 'changed', candidate: { sha, parent, result: fence } };
}
