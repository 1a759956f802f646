import { condition, isCancellation, patched, workflowInfo } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import type { Assessment } from '../../core/step.ts';
import { onAnyWorker } from '../activities.ts';
import { faultOf } from '../failures.ts';
import { stopsIssue } from './inbox.ts';
import type { IssueState } from './state.ts';

/** Runs the `assess` activity, with the commands that have arrived. */
export async function assess(state: IssueState): Promise<Assessment> {
  const { inbox, steps } = state;
  const { issue, timing } = state.input;
  const commands = [...inbox.commands];
  // A stop must not wait for GitHub.
  if (commands.some(stopsIssue)) steps.cancel();
  if (commands.some(({ name }) => name === 'retry')) steps.resetBackoff();
  const { endCount, isIdle } = steps;
  const causes = inbox.takeWakeUps();
  const isTimer = causes === 'timer';
  const input = { issue, workflow: workflowInfo().firstExecutionRunId, orders: commands, busy: !isIdle, isTimer };
  const assessment = await onAnyWorker(timing, `Read GitHub and decide: ${causes}`).assess(input);
  inbox.commands.splice(0, commands.length);
  state.input = { issue: assessment.issue, timing: assessment.timing };
  // A step that ended meanwhile has outdated the decision.
  if (steps.endCount !== endCount) return assess(state);
  state.assessment = assessment;
  state.isOnlyPolled = causes === 'poll';
  return assessment;
}

/** When the activity fails, this shows why, waits until the next try is due, and returns undefined. */
export async function assessOrBackOff(state: IssueState): Promise<Assessment | undefined> {
  const { inbox, steps, status } = state;
  const next = inbox.takeNextStep();
  if (next && state.assessment) {
    state.assessment = { ...state.assessment, ...next };
    return state.assessment;
  }
  const { endCount, isIdle } = steps;
  try {
    const assessment = await assess(state);
    state.failures = 0;
    return assessment;
  } catch (error) {
    if (isCancellation(error)) throw error;
    const { reason, waitMs, isOutage } = faultOf(error);
    const stop = inbox.pendingStop;
    if (stop && patched('stop-without-github')) status.showStopped(stop.by, reason);
    else
      status.showInTemporal(reason, {
        unread: inbox.commands.filter(({ name }) => name === 'tell').length,
        isIdle: steps.isIdle,
      });
    inbox.addCause('last assessment failed');
    const { length } = inbox.commands;
    const { backoff: first } = state.input.timing;
    const wait = waitMs === undefined ? backoff(first, ++state.failures) : waitMs + Math.ceil(Math.random() * first);
    // A queued Issue gives way when the quota is low, but not once its session has started.
    const hasStepChanged = (): boolean => steps.endCount !== endCount || (isIdle && !steps.isIdle);
    const isRateLimit = waitMs !== undefined && !isOutage;
    const isDue = (): boolean => inbox.commands.length > length || (inbox.isWoken && !isRateLimit) || hasStepChanged();
    await condition(() => isDue() || state.mustContinueAsNew, wait);
    return undefined;
  }
}
