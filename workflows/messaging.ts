import {
  CancellationScope,
  getExternalWorkflowHandle,
  type SignalDefinition,
  TemporalFailure,
  workflowInfo,
} from '@temporalio/workflow';

/** Far below Temporal's limits of 51,200 events, 10,000 signals and 2,000 Updates a run. */
const EVENTS_PER_RUN = 1500;
/** A history this many times too long continues as new even if that interrupts a step. */
const OVERDUE = 8;

export function historyIsLong(maxEvents = EVENTS_PER_RUN): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return historyLength > maxEvents || continueAsNewSuggested;
}

export function mustContinueAsNew(isIdle: boolean): boolean {
  return isIdle ? historyIsLong() : workflowInfo().historyLength > EVENTS_PER_RUN * OVERDUE;
}

/** Signals another workflow, even from a cancelled one. False when it is not running. */
export async function sendSignal<Input extends unknown[]>(
  workflowId: string,
  signal: SignalDefinition<Input>,
  ...input: NoInfer<Input>
): Promise<boolean> {
  try {
    await CancellationScope.nonCancellable(() => getExternalWorkflowHandle(workflowId).signal(signal, ...input));
    return true;
  } catch (error) {
    if (error instanceof TemporalFailure) return false;
    throw error;
  }
}
