import { backoff } from '../backoff.ts';
import { adoptPlan, type Plan } from '../graph/plan.ts';
import type { Settings } from '../settings.ts';
import { answerFeedback, type Claims } from './feedback.ts';
import type { Lane, Message, OpenSession, SessionCause } from './lane.ts';
import type { IssueRecord } from './record.ts';
import type { Candidate, Hold, Work } from './work.ts';

export function openSession(record: IssueRecord, lane: Lane, cause: SessionCause, after?: OpenSession['after']): void {
  record.lastSession += 1;
  lane.session = { number: record.lastSession, cause, ...(after && { after }) };
}

export function hasUnseenOrder(lane: Lane): boolean {
  return lane.messages.some((message) => message.wakes && !message.seen);
}

/** Only a finished session consumes messages, so a crash never loses one. Returns those that were new. */
export function markSeen(lane: Lane, ids: string[]): Message[] {
  const consumed = lane.messages.filter(({ id, seen }) => !seen && ids.includes(id));
  for (const message of consumed) message.seen = true;
  return consumed;
}

export interface SessionFailure {
  kind: 'failed';
  reason: string;
  /** The model endpoint refused the first request of a conversation that replaced a refused one. */
  isFinal?: boolean | undefined;
}

export type SessionEnd =
  | { kind: 'changed'; candidate: Candidate }
  | { kind: 'unchanged' | 'question' | 'blocked'; result: number }
  /** Without a plan, the graph goes on as it is. */
  | { kind: 'planned'; plan?: Plan }
  /** Its graph is not run. `note` is the id of a message that says so. */
  | { kind: 'linear'; reason: string; note: string }
  | SessionFailure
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
    if (!retryAfterFailure(record, work, end, context.settings, context.now)) return;
    const streak = `${work.failures} sessions in a row (budget.failures_in_a_row)`;
    const reason = end.isFinal
      ? 'The model endpoint refused a new conversation too.'
      : `The agent failed in ${streak}.`;
    work.hold = { kind: 'failing', reason, output: end.reason };
    return;
  }
  if (end.kind === 'halted') {
    openSession(record, work, 'retry');
    work.hold = end.hold;
    return;
  }

  const consumed = markSeen(work, context.seen);
  work.failures = 0;
  if (end.kind === 'planned') {
    if (end.plan) adoptPlan(work, end.plan, context.now);
    return;
  }
  if (end.kind === 'linear') {
    work.mode = { name: 'LINEAR', reason: `The agent proposed a graph, which is not run. ${end.reason}` };
    work.messages.push({ id: end.note, kind: 'note', by: 'Control', wakes: true, seen: false });
    openSession(record, work, 'task');
    return;
  }
  if (end.kind !== 'question') answerFeedback(work, end.kind, context.words);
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

/** Opens the next session, with a wait before it. Returns whether it should not start, as more tries would not help. */
export function retryAfterFailure(
  record: IssueRecord,
  lane: Lane,
  { reason, isFinal = false }: SessionFailure,
  { recovery, budget }: Settings,
  now: number,
): boolean {
  lane.failures += 1;
  openSession(record, lane, 'failure', { reason, notBefore: now + backoff(recovery.backoff, lane.failures) });
  return isFinal || lane.failures >= budget.failures_in_a_row;
}
