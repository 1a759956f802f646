import { sleep } from '@temporalio/workflow';
import { backoff } from '../core/backoff.ts';
import { type IssueRef, short } from '../core/names.ts';
import { type CommitStep, MERGE_LOCK_HELD, type StepEnd, type Timing } from '../core/step.ts';
import { onAnyWorker, onVerifyQueue } from './activities.ts';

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
  effect: 'Perform an effect after the merge of',
};

export async function performOnCommit(step: CommitStep, issue: IssueRef, timing: Timing): Promise<unknown> {
  const { name, ...subject } = step;
  const input = { issue, ...subject };
  const summary = `${SUMMARIES[name]} ${short(step.sha)}`;
  if (name === 'verify' || name === 'challenge' || name === 'observe' || name === 'effect')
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
