import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { IssueStatus } from '../../core/messages.ts';
import type { IssueInput } from '../../core/step.ts';
import { assessOrBackOff } from './assess.ts';
import { continueAsNew, stopAfterCancel } from './ending.ts';
import { setHandlers } from './handlers.ts';
import { IssueState } from './state.ts';
import { tellScheduler } from './underway.ts';
import { gatherWakeUps, isFinished, refreshSpend, waitForWakeUp } from './wait.ts';

/** Follows one Issue from its label to its merge. The first wake-up, from a webhook or a poll, starts it. */
export async function issue(input: IssueInput): Promise<IssueStatus> {
  const state = new IssueState(input);
  setHandlers(state);
  // It outlives a cancel, so that the Issue can be told of that too.
  const reporting = new CancellationScope({ cancellable: false }).run(() => state.reporter.run(state.hasFewerTimers));
  try {
    await Promise.race([loop(state), reporting, ...(state.hasFewerTimers ? [] : [refreshSpend(state)])]);
  } catch (error) {
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => stopAfterCancel(state));
    throw error;
  }
  return state.status.current;
}

async function loop(state: IssueState): Promise<void> {
  const { inbox, steps } = state;
  for (;;) {
    if (state.mustContinueAsNew) await continueAsNew(state);

    // Assess: an activity reads GitHub and updates the record, and the rules in core/decide.ts name the next step.
    const assessment = await assessOrBackOff(state);
    if (!assessment) continue;

    // Run that step (perform.ts) in the background. If another is running, it is cancelled first.
    const backoffMs = steps.run(assessment);

    // Report: to Temporal and the Issue's status comment, and to the scheduler.
    state.showStatus();
    await tellScheduler(state, assessment);

    // Wait for a wake-up: a webhook, a poll, an operator's command, the step's end or a timer.
    const assessedAt = Date.now();
    await waitForWakeUp(state, assessment, backoffMs);
    if (isFinished(state, assessment) && !inbox.isWoken) return;
    const gathering = gatherWakeUps(state, assessedAt);
    if (gathering) await gathering;
  }
}
