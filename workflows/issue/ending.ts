import { condition, makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';
import type { IssueInput } from '../../core/step.ts';
import { assess } from './assess.ts';
import { perform } from './perform.ts';
import type { IssueState } from './state.ts';
import { tellScheduler } from './underway.ts';

export async function continueAsNew(state: IssueState): Promise<never> {
  await state.steps.stop();
  await condition(() => !state.reporter.busy);
  const status = state.status.current;
  // A memo that was upserted does not reach the next run by itself.
  const startNextRun = makeContinueAsNewFunc<(input: IssueInput) => Promise<unknown>>({ memo: { status } });
  return startNextRun({ ...state.input, orders: state.inbox.commands, status });
}

/** After a cancel in Temporal: stop the work, and say so on the Issue. */
export async function stopAfterCancel(state: IssueState): Promise<void> {
  await state.steps.stop();
  state.inbox.add({ id: `cancel-${workflowInfo().runId}`, name: 'stop', by: 'a cancel in Temporal' }, 'cancel');
  let assessment = await assess(state);
  if (assessment.step.name === 'dequeue') {
    await perform(assessment.step, assessment);
    state.inbox.addCause('dequeue step ended');
    assessment = await assess(state);
  }
  state.showStatus();
  await tellScheduler(state, { ...assessment, pullOpen: false });
  await condition(() => state.reporter.idle, '5m');
}
