import { backoff } from '../backoff.ts';
import type { Settings } from '../settings.ts';
import { answerFeedback, type Claims } from './feedback.ts';
import type { Candidate, Hold, IssueRecord, OpenSession, SessionCause, Work } from './record.ts';

export function openSession(record: IssueRecord, work: Work, cause: SessionCause, after?: OpenSession['after']): void {
  record.lastSession += 1;
  work.session = { number: record.lastSession, cause, ...(after && { after }) };
}

export function hasUnseenOrder(work: Work): boolean {
  return work.messages.some((message) => message.wakes && !message.seen);
}

export type SessionEnd =
  | { kind: 'changed'; candidate: Candidate }
  | { kind: 'unchanged' | 'question' | 'blocked'; result: number }
  | { kind: 'failed'; reason: string }
  /** The agent worked, and cannot go on without a person. */
  | { kind: 'halted'; hold: Hold }
  /** The agent never started, so the session stays open. */
  | { kind: 'unstarted'; hold: Hold };

const WAITING_REASONS = {
  question: 'The agent has a question.',
  blocked: 'The agent cannot go on.',
  unchanged: 'The agent finished with no change, so there is no pull request.',
};

/** Closes the open session. `seen` names the messages that reached its conversation. */
export function endSession(
  record: IssueRecord,
  work: Work,
  end: SessionEnd,
  context: { seen: string[]; words: Claims; settings: Settings; now: number },
): void {
  if (end.kind === 'unstarted') {
    work.hold = end.hold;
    return;
  }
  delete work.session;
  if (end.kind === 'failed') {
    retryAfterFailure(record, work, end.reason, context.settings, context.now);
    return;
  }
  if (end.kind === 'halted') {
    openSession(record, work, 'retry');
    work.hold = end.hold;
    return;
  }

  // Only a finished session consumes messages, so a crash never loses one.
  const consumed = work.messages.filter(({ id, seen }) => !seen && context.seen.includes(id));
  for (const message of consumed) message.seen = true;
  if (end.kind !== 'question') answerFeedback(work, end.kind, context.words);
  work.failures = 0;
  const earlier = work.candidate;
  delete work.verdict;
  delete work.candidate;
  delete work.overtaken;
  if (end.kind === 'changed') work.candidate = end.candidate;
  if (end.kind === 'unchanged') delete work.unpublished;
  // A head that the agent left as it is still has to pass, and to get its pull request.
  if (end.kind === 'unchanged' && work.head && work.published?.sha !== work.head.sha) {
    work.candidate = { sha: work.head.sha, parents: [], result: earlier?.result };
  }

  if (hasUnseenOrder(work)) openSession(record, work, causeOfUnseen(work));
  else if (end.kind === 'changed' || work.candidate) return;
  else if (end.kind !== 'unchanged' || !work.pull) {
    const kind = end.kind === 'unchanged' ? 'no-change' : end.kind;
    work.hold = { kind, reason: WAITING_REASONS[end.kind], result: end.result };
  } else if (consumed.some(({ kind }) => kind === 'ci')) {
    work.hold = { kind: 'ci', reason: 'CI has failed, and the agent found nothing to change.', result: end.result };
  }
}

export function causeOfUnseen({ messages }: Work): SessionCause {
  if (messages.some(({ kind, seen }) => kind === 'task' && !seen)) return 'task';
  return messages.some(({ kind, seen }) => kind === 'feedback' && !seen) ? 'feedback' : 'message';
}

function retryAfterFailure(record: IssueRecord, work: Work, reason: string, settings: Settings, now: number): void {
  work.failures += 1;
  openSession(record, work, 'failure', { reason, notBefore: now + backoff(settings.recovery.backoff, work.failures) });
  if (work.failures < settings.budget.failures_in_a_row) return;
  const streak = `${work.failures} sessions in a row (budget.failures_in_a_row)`;
  work.hold = { kind: 'failing', reason: `The agent failed in ${streak}.`, output: reason };
}
