import { clip } from '../wording/text.ts';
import { type Conversation, type Message, needsSession } from './conversation.ts';
import { takeDescription } from './description.ts';
import type { AttemptId, Claims, SessionEnd, SessionEvent, Unfinished } from './events.ts';
import { answerFeedback, MAX_ANSWER } from './feedback.ts';
import { type Context, type Handlers, on } from './handler.ts';
import { dueParticipant, participantIn } from './participants.ts';
import type { IssueRecord, Work } from './record.ts';
import { causeOfUnseen, closeSession, coordinatorsSession, openSession, retryAfterFailure } from './sessions.ts';
import type { Change } from './state.ts';

const WAITING_REASONS = {
  question: 'The agent has a question.',
  blocked: 'The agent cannot go on.',
  unchanged: 'The agent finished with no change, so there is no pull request.',
};

/** The attempt's conversation, unless a newer attempt has started. A stopped run still keeps what was paid for. */
function ownConversation(record: IssueRecord, { attempt }: { attempt: AttemptId }): Conversation | undefined {
  const found = participantIn(record, attempt.role);
  return record.work.round === attempt.round && found?.attempt === attempt.number ? found.conversation : undefined;
}

export const sessionHandlers: Handlers<SessionEvent> = {
  'attempt-started': on(dueParticipant, ({ conversation }, _, { record }) => {
    record.lastAttempt += 1;
    conversation.attempt = record.lastAttempt;
    if (conversation.session) conversation.session.started = true;
  }),
  'set-up-progressed': on(
    (record, event) => ownConversation(record, event)?.session,
    (session, { command }) => (session.settingUp = command),
  ),
  'workspace-ready': on(ownConversation, (conversation, { host }, { record: { work } }) => {
    conversation.host = host;
    if (conversation === work) work.edits.unpublished = true;
  }),
  'context-left-out': on(ownConversation, (_, { withheld }, { record: { work } }) => {
    work.withheld = { ...work.withheld, ...withheld };
  }),

  'messages-delivered': on(ownConversation, ({ messages }, { ids }) => {
    for (const message of messages) if (ids.includes(message.id)) message.isDelivered = true;
  }),

  'checkpoint-saved': on(ownConversation, (conversation, { checkpoint }) => (conversation.checkpoint = checkpoint)),
  'session-ended': on(coordinatorsSession, (work, { end, seen, claims }, context) => {
    if (end.kind === 'failed') failSession(context, end);
    else if ('blocker' in end) {
      if (end.kind === 'halted') openSession(context.record, work, 'retry');
      work.blocker = end.blocker;
    } else takeResult(context.record, end, seen, claims);
  }),
};

function failSession(context: Context, end: Unfinished & { kind: 'failed' }): void {
  const { work } = context.record;
  if (!retryAfterFailure(context, work, end)) return;
  const reason = end.isFinal
    ? 'The model endpoint refused a new conversation too.'
    : `The agent failed in ${work.failures} sessions in a row (budget.failures_in_a_row).`;
  work.blocker = { kind: 'failing', reason, output: end.reason };
}

function takeResult(record: IssueRecord, end: Exclude<SessionEnd, Unfinished>, seen: string[], claims: Claims): void {
  const { work } = record;
  const consumed = closeSession(work, seen);
  const { edits, delivery } = work;
  const mendsCi = consumed.some(({ kind }) => kind === 'ci');
  const isEditDue = describe(record, end, claims, consumed);
  if (isEditDue && work.description && 'result' in end) work.description.due = { attempt: end.result, mendsCi };
  if (end.kind !== 'question') answerFeedback(work, isEditDue ? 'described' : end.kind, claims);
  // Nothing else on someone else's pull request would show what became of the message.
  const told = consumed.findLast(({ kind, wakes }) => kind === 'comment' && wakes);
  if (record.adopted && end.kind === 'unchanged' && told && claims.summary.trim())
    told.answer = { outcome: 'answered', reason: clip(claims.summary.trim(), MAX_ANSWER) };
  if (end.kind === 'changed' || end.kind === 'unchanged') edits.leftOut = end.leftOut;
  if (end.kind === 'changed') edits.merging = end.candidate.parents[1];
  if (end.kind === 'unchanged') edits.unpublished = false;
  work.change = changeAfter(work, end);

  if (needsSession(work)) openSession(record, work, causeOfUnseen(work));
  else if (end.kind === 'changed' || work.change.candidate) return;
  else if (end.kind !== 'unchanged' || !delivery.pull) {
    const kind = end.kind === 'unchanged' ? 'no-change' : end.kind;
    work.blocker = { kind, reason: WAITING_REASONS[end.kind], result: end.result };
  } else if (mendsCi && !isEditDue) {
    work.blocker = { kind: 'ci', reason: 'CI has failed, and the agent found nothing to change.', result: end.result };
  }
}

/** Returns whether the pull request is to be edited without a commit. */
function describe(
  { work, adopted }: IssueRecord,
  end: Exclude<SessionEnd, Unfinished>,
  claims: Claims,
  consumed: Message[],
): boolean {
  const result = end.kind === 'changed' ? end.candidate.result : end.result;
  if (adopted || result === undefined || !(end.kind === 'changed' || (end.kind === 'unchanged' && work.delivery.pull)))
    return false;
  return takeDescription(work, end.kind, { result, title: claims.title, summary: claims.summary }, consumed);
}

function changeAfter({ change, delivery: { head, verdict } }: Work, end: SessionEnd): Change {
  if (end.kind === 'changed') {
    const isSame = change.state === 'verified' && change.candidate.sha === end.candidate.sha;
    return { state: 'verifying', candidate: end.candidate, ...(isSame && { earlier: change.verdict }) };
  }
  // A head that the agent left as it is still has to pass, and to get its pull request.
  if (end.kind === 'unchanged' && head && verdict?.sha !== head.sha)
    return { state: 'verifying', candidate: { sha: head.sha, parents: [], result: change.candidate?.result } };
  return { state: 'none' };
}
