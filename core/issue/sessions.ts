// What the sessions of all roles have in common.

import { backoff } from '../backoff.ts';
import { type Conversation, type Message, markSeen, type OpenSession, type SessionCause } from './conversation.ts';
import type { AttemptId, Unfinished } from './events.ts';
import type { Context } from './handler.ts';
import type { IssueRecord, Work } from './record.ts';

export function openSession(
  record: IssueRecord,
  conversation: Conversation,
  cause: SessionCause,
  after?: OpenSession['after'],
): void {
  record.lastSession += 1;
  conversation.session = { number: record.lastSession, cause, ...(after && { after }) };
}

export function causeOfUnseen({ messages }: Conversation): SessionCause {
  if (messages.some(({ kind, seen }) => kind === 'task' && !seen)) return 'task';
  return messages.some(({ kind, seen }) => kind === 'feedback' && !seen) ? 'feedback' : 'message';
}

/** Opens the next session, with a wait before it. Returns whether it should not start, as more tries would not help. */
export function retryAfterFailure(
  { record, settings: { recovery, budget }, now }: Context,
  conversation: Conversation,
  { reason, isFinal = false }: Unfinished & { kind: 'failed' },
): boolean {
  conversation.failures += 1;
  const notBefore = now + backoff(recovery.backoff, conversation.failures);
  openSession(record, conversation, 'failure', { reason, notBefore });
  return isFinal || conversation.failures >= budget.failures_in_a_row;
}

/** The conversation, while its open session is this attempt's and no newer attempt has started. */
export function ofOpenSession<Own extends Conversation>(
  { work }: IssueRecord,
  conversation: Own | undefined,
  { round, session, number }: AttemptId,
  newest = conversation?.attempt,
): Own | undefined {
  return work.round === round && newest === number && conversation?.session?.number === session
    ? conversation
    : undefined;
}

/** Any attempt that starts replaces the coordinator's, as a graph's node may then change what that builds on. */
export function coordinatorsSession(record: IssueRecord, { attempt }: { attempt: AttemptId }): Work | undefined {
  return ofOpenSession(record, record.work, attempt, record.lastAttempt);
}

/** Closes a session whose turn has ended with a result. Returns the messages that it consumed. */
export function closeSession(conversation: Conversation, seen: string[]): Message[] {
  delete conversation.session;
  conversation.failures = 0;
  return markSeen(conversation, seen);
}
