// What the sessions of all roles have in common.

import { backoff } from '../backoff.ts';
import type { Conversation, Message, OpenSession, SessionCause } from './conversation.ts';
import type { AttemptId, Unfinished } from './events.ts';
import type { Context } from './handler.ts';
import type { IssueRecord, Work } from './record.ts';

export function openSession(record: IssueRecord, conversation: Conversation, cause: SessionCause): OpenSession {
  record.lastSession += 1;
  conversation.session = { number: record.lastSession, cause };
  return conversation.session;
}

export function causeOfUnseen({ messages }: Conversation): SessionCause {
  if (messages.some(({ kind, seen, wakes }) => kind === 'task' && !seen && wakes)) return 'task';
  return messages.some(({ kind, seen }) => kind === 'feedback' && !seen) ? 'feedback' : 'message';
}

/** Opens the next session, with a wait before it. Returns true when more tries would not help. */
export function retryAfterFailure(
  { record, settings: { recovery, budget }, now }: Context,
  conversation: Conversation,
  { reason, isFinal = false }: Unfinished & { kind: 'failed' },
): boolean {
  conversation.failures += 1;
  const notBefore = now + backoff(recovery.backoff, conversation.failures);
  openSession(record, conversation, 'failure').after = { reason, notBefore };
  return isFinal || conversation.failures >= budget.failures_in_a_row;
}

/** The conversation, while its open session is this attempt's and no newer attempt has started. */
export function ofOpenSession<Own extends Conversation>(
  { work }: IssueRecord,
  conversation: Own | undefined,
  { round, session, number }: AttemptId,
): Own | undefined {
  const isOpen = work.round === round && conversation?.session?.number === session;
  return isOpen && conversation?.attempt === number ? conversation : undefined;
}

export function coordinatorsSession(record: IssueRecord, { attempt }: { attempt: AttemptId }): Work | undefined {
  return ofOpenSession(record, record.work, attempt);
}

/** For a turn that ended with a result. Only this consumes messages, so a crash never loses one. Returns those. */
export function closeSession(conversation: Conversation, seen: string[]): Message[] {
  delete conversation.session;
  conversation.failures = 0;
  const consumed = conversation.messages.filter((message) => !message.seen && seen.includes(message.id));
  for (const message of consumed) message.seen = true;
  return consumed;
}
