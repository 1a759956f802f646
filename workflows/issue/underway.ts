import { isPassing } from '../../core/messages.ts';
import { SCHEDULER_ID } from '../../core/names.ts';
import type { Assessment } from '../../core/step.ts';
import { underwaySignal } from '../messages.ts';
import { sendSignal } from '../messaging.ts';
import type { IssueState } from './state.ts';

/** For `limits.open_pull_requests`: the scheduler counts an Issue from its first slot, until it is told otherwise. */
export async function tellScheduler(state: IssueState, assessment: Assessment): Promise<void> {
  const { issue, step, status, pullOpen, reports } = assessment;
  if (state.inbox.mustResync) state.underway = undefined;
  state.inbox.mustResync = false;
  // A session that is being cancelled may still be given a slot.
  const isWorking = state.steps.running || (isPassing(status.phase) && status.phase !== 'blocked');
  const underway = pullOpen ? step.name !== 'end' : isWorking ? undefined : false;
  if (underway === state.underway) return;
  state.underway = underway;
  if (underway === undefined || !reports) return;
  await sendSignal(SCHEDULER_ID, underwaySignal, { repoId: issue.repoId, number: issue.number, underway });
}
