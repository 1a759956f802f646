import { condition } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import type { Assessment } from '../../core/step.ts';
import type { IssueState } from './state.ts';

const REFRESH_MS = 2 * 60_000;

/** Also ends when the workflow can finish, or must continue as new. */
export function waitForWakeUp(state: IssueState, assessment: Assessment, backoffMs?: number): Promise<unknown> {
  const { inbox } = state;
  const isDue = (): boolean =>
    inbox.isWoken || inbox.mustResync || isFinished(state, assessment) || state.mustContinueAsNew;
  const timeout = backoffMs ?? nextTimeout(state, assessment);
  if (timeout === undefined) return condition(isDue);
  return condition(isDue, Math.max(1, timeout), { summary: 'Wait for a wake-up' });
}

export function isFinished({ steps, reporter }: IssueState, { step }: Assessment): boolean {
  return step.name === 'end' && !steps.running && reporter.idle;
}

/** How long to wait before assessing anyway. Undefined when only a wake-up can change anything. */
function nextTimeout(state: IssueState, { step, timing }: Assessment): number | undefined {
  state.polls = step.name === 'wait' && step.polls ? state.polls + 1 : 0;
  if (step.name !== 'wait') return undefined;
  if (!step.polls) return step.forMs;
  return Math.min(backoff(Math.min(timing.poll, timing.backoff), state.polls), step.forMs ?? Number.POSITIVE_INFINITY);
}

/** Wakes the loop now and then while a step runs, so that the status shows what a session has spent. */
export async function refreshSpend({ inbox, steps }: IssueState): Promise<never> {
  for (;;) {
    await condition(() => !steps.isIdle);
    if (!(await condition(() => steps.isIdle, REFRESH_MS, { summary: 'Refresh the spend' }))) inbox.wake('timer');
  }
}
