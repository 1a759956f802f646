import { CancellationScope, getExternalWorkflowHandle, TemporalFailure, workflowInfo } from '@temporalio/workflow';

/** Far below Temporal's limits of 51,200 events, 10,000 signals and 2,000 Updates a run. */
const EVENTS_PER_RUN = 1500;
/** A history this many times too long is cut even at the price of interrupting a step. */
const OVERDUE = 8;

export function historyIsLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return historyLength > EVENTS_PER_RUN || continueAsNewSuggested;
}

export function mustContinueAsNew(isAtRest: boolean): boolean {
  return isAtRest ? historyIsLong() : workflowInfo().historyLength > EVENTS_PER_RUN * OVERDUE;
}

/** Signals another workflow, even from a cancelled one. False when it is not running. */
export async function notify(workflowId: string, signal: string, ...input: unknown[]): Promise<boolean> {
  try {
    await CancellationScope.nonCancellable(() => getExternalWorkflowHandle(workflowId).signal(signal, ...input));
    return true;
  } catch (error) {
    if (error instanceof TemporalFailure) return false;
    throw error;
  }
}
