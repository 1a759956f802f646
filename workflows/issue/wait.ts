import { condition, sleep } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { type Assessment, SHOW_SPEND_EVERY_MS, type Step } from '../../core/step.ts';
import type { IssueState } from './state.ts';

/** While a step runs, wake-ups that follow an assessment this closely share the next one. */
const DEBOUNCE_MS = 200;
/** GitHub answers these steps' own writes with webhooks, and they are over a moment later. */
const ECHOED: Step['name'][] = ['publish', 'merge', 'readback'];
const ECHO_MS = 1000;

/** Also ends when the workflow can finish, or must continue as new. */
export function waitForWakeUp(state: IssueState, assessment: Assessment, backoffMs?: number): Promise<unknown> {
  const { inbox } = state;
  const isDue = (): boolean =>
    inbox.isWoken || inbox.mustResync || isFinished(state, assessment) || state.mustContinueAsNew;
  const timeout = backoffMs ?? nextTimeout(state, assessment);
  if (timeout === undefined) return condition(isDue);
  return condition(isDue, Math.max(1, timeout), { summary: 'Wait for a wake-up' });
}

/** How a wake-up waits for others while a step runs. Not async: replay depends on no wait where none is due. */
export function gatherWakeUps(
  { inbox, steps, hasFewerTimers }: IssueState,
  assessedAt: number,
): Promise<unknown> | undefined {
  if (!inbox.isWoken || !steps.running) return undefined;
  if (hasFewerTimers && ECHOED.includes(steps.running) && inbox.commands.length === 0)
    return condition(() => !steps.running || inbox.commands.length > 0, ECHO_MS, { summary: 'Let the step end' });
  const debounceMs = assessedAt + DEBOUNCE_MS - Date.now();
  return debounceMs > 0 ? sleep(debounceMs) : undefined;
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

/** Only in a run that 0.1.0 began. In any other, the session wakes its Issue when it has spent more. */
export async function refreshSpend({ inbox, steps }: IssueState): Promise<never> {
  for (;;) {
    await condition(() => !steps.isIdle);
    if (!(await condition(() => steps.isIdle, SHOW_SPEND_EVERY_MS, { summary: 'Refresh the spend' })))
      inbox.wake('timer');
  }
}
