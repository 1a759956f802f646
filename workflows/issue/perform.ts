import { executeChild, sleep } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { graphId, issueName, short } from '../../core/names.ts';
import { type Assessment, type CommitStep, MERGE_LOCK_HELD, type Step, type StepEnd } from '../../core/step.ts';
import { onAnyWorker, onVerifyQueue } from '../activities.ts';
import type { graph } from '../graph.ts';
import { runAsChild } from '../session.ts';

export type WorkStep = Exclude<Step, { name: 'wait' | 'end' }>;

const MERGE_LOCK_TRIES = 20;
/** The wait for the merge lock stops growing after so many tries, so that a free lock is soon noticed. */
const DOUBLINGS = 4;

const SUMMARIES: Record<CommitStep['name'], string> = {
  verify: 'Verify',
  publish: 'Publish',
  describe: 'Update the title and the description of',
  sync: 'Sync the branch at',
  triage: 'Find out why checks failed on',
  answer: 'Answer the review of',
  merge: 'Merge',
  dequeue: 'Remove from the merge queue:',
  readback: 'Confirm the merge of',
  challenge: 'Challenge',
  observe: 'Ask for evidence of the outcome of',
};

/** Runs one step, as an activity or a child workflow. The step records its own outcome in the Issue's record. */
export async function perform(step: WorkStep, { issue, timing, repoNames }: Assessment): Promise<unknown> {
  if (step.name === 'session') return runAsChild({ issue, step, timing, repoNames });
  if (step.name === 'plan') return onAnyWorker(timing, "Read the Issue's graph").plan(issue);
  if (step.name === 'postPlan') return onAnyWorker(timing, 'Post the plan').postPlan({ issue });
  if (step.name === 'postAnswer') return onAnyWorker(timing, "Post the agent's answer").postAnswer({ issue });
  if (step.name === 'graph') {
    return executeChild<typeof graph>('graph', {
      workflowId: graphId(issue),
      args: [{ issue, step, timing, repoNames }],
      staticSummary: `The work graph of ${issueName(issue)}`,
      parentClosePolicy: 'REQUEST_CANCEL',
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    });
  }
  const { name, ...subject } = step;
  const input = { issue, ...subject };
  const summary = `${SUMMARIES[name]} ${short(step.sha)}`;
  if (name === 'verify' || name === 'challenge' || name === 'observe')
    return onVerifyQueue(timing, summary)[name](input);
  if (name !== 'merge') return onAnyWorker(timing, summary)[name](input);
  for (
    let tries = 1;
    isLockHeld(await onVerifyQueue(timing, summary).merge(input)) && tries < MERGE_LOCK_TRIES;
    tries++
  ) {
    await sleep(backoff(timing.backoff, Math.min(tries, DOUBLINGS)));
  }
  return undefined;
}

/** Histories of 0.1.0 have a boolean here. */
function isLockHeld(end: StepEnd | boolean): boolean {
  return typeof end === 'boolean' ? !end : end.ended === MERGE_LOCK_HELD.ended;
}
