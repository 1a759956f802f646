import { ApplicationFailure, TemporalFailure, TimeoutFailure } from '@temporalio/workflow';
import { PERMANENT, RATE_LIMITED, RESTARTED } from '../core/messages.ts';

export interface Fault {
  reason: string;
  permanent: boolean;
  /** Set when GitHub's rate limit or an outage of the repository is the cause. */
  waitMs?: number;
  isOutage?: boolean;
}

/** What went wrong in an activity or a child. Anything else is a bug in the workflow, and is rethrown. */
export function faultOf(error: unknown): Fault {
  if (!(error instanceof TemporalFailure)) throw error;
  if (error.cause instanceof TemporalFailure && !(error instanceof TimeoutFailure)) return faultOf(error.cause);
  const type = error instanceof ApplicationFailure ? error.type : undefined;
  const reason = error instanceof TimeoutFailure ? 'The worker stopped answering.' : error.message;
  if (type !== RATE_LIMITED) return { reason, permanent: type === PERMANENT };
  const [waitMs = 0, isOutage] = (error as ApplicationFailure).details ?? [];
  return { reason, permanent: false, waitMs: Number(waitMs), isOutage: isOutage === true };
}

/** Whether an activity failed because its worker died. */
export function lostItsWorker(error: unknown): boolean {
  const cause = error instanceof TemporalFailure && error.cause;
  return cause instanceof TimeoutFailure || (cause instanceof ApplicationFailure && cause.type === RESTARTED);
}
