import { executeChild, sleep } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { issueName, sessionId, short as shortSha } from '../../core/names.ts';
import type { CommitStep, SessionStep } from '../../core/step.ts';
import type { Assessment } from '../../core/workflow-inputs.ts';
import { short, verifier } from '../activities.ts';
import type { session } from '../session.ts';

export type WorkStep = SessionStep | CommitStep;

const TRIES_AT_A_TURN = 20;
/** The wait for a turn stops growing after so many tries, so that a free turn is soon noticed. */
const DOUBLINGS = 4;

const SUMMARIES: Record<CommitStep['name'], string> = {
  verify: 'Verify',
  publish: 'Publish',
  sync: 'Take in the commits around',
  triage: 'Find out why checks failed on',
  answer: 'Answer the review of',
  merge: 'Merge',
  dequeue: 'Withdraw from the merge queue:',
  readback: 'Read back the merge of',
};

/** Carries out one step. What came of it is in the Issue's record. */
export async function perform(step: WorkStep, { issue, timing, repoNames }: Assessment): Promise<void> {
  if (step.name === 'session') {
    return executeChild<typeof session>('session', {
      workflowId: sessionId(issue, step.session),
      args: [{ issue, step, timing, repoNames }],
      staticSummary: `Session ${step.session} of ${issueName(issue)}`,
      parentClosePolicy: 'REQUEST_CANCEL',
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
    });
  }
  const { name, ...subject } = step;
  const input = { issue, ...subject };
  const summary = `${SUMMARIES[name]} ${shortSha(step.sha)}`;
  if (name === 'verify') return verifier(timing, summary).verify(input);
  if (name !== 'merge') return short(timing, summary)[name](input);
  for (let tries = 1; !(await verifier(timing, summary).merge(input)) && tries < TRIES_AT_A_TURN; tries++) {
    await sleep(backoff(timing.backoff, Math.min(tries, DOUBLINGS)));
  }
}
