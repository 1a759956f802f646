import { executeChild, sleep } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { graphId, issueName, short as shortSha } from '../../core/names.ts';
import type { CommitStep, GraphStep, PlanStep, SessionStep } from '../../core/step.ts';
import type { Assessment } from '../../core/workflow-inputs.ts';
import { short, verifier } from '../activities.ts';
import type { graph } from '../graph.ts';
import { runAsChild } from '../session.ts';

export type WorkStep = SessionStep | GraphStep | PlanStep | CommitStep;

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
  challenge: 'Challenge',
  observe: 'Ask for evidence of the outcome of',
};

/** Carries out one step. What came of it is in the Issue's record. */
export async function perform(step: WorkStep, { issue, timing, repoNames }: Assessment): Promise<void> {
  if (step.name === 'session') return runAsChild({ issue, step, timing, repoNames });
  if (step.name === 'plan') return short(timing, "Read the Issue's graph").plan(issue);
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
  const summary = `${SUMMARIES[name]} ${shortSha(step.sha)}`;
  if (name === 'verify' || name === 'challenge' || name === 'observe') return verifier(timing, summary)[name](input);
  if (name !== 'merge') return short(timing, summary)[name](input);
  for (let tries = 1; !(await verifier(timing, summary).merge(input)) && tries < TRIES_AT_A_TURN; tries++) {
    await sleep(backoff(timing.backoff, Math.min(tries, DOUBLINGS)));
  }
}
