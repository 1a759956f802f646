import type { PullFacts } from '../pull/facts.ts';
import { isRemark } from '../remarks.ts';
import { leadOf } from '../wording/description.ts';
import { clip } from '../wording/text.ts';
import { acknowledge } from './acknowledgements.ts';
import { type Answer, addMessage, type Message } from './conversation.ts';
import type { Claims } from './events.ts';
import { type IssueRecord, isActive, type Work } from './record.ts';
import { continueWork } from './run.ts';

export const MAX_ANSWER = 1500;
/** So many answers always fit in one comment. */
const ANSWERS_AT_ONCE = 10;

/** Adds new feedback to the messages. A person's also counts as a reply; a bot's does not. */
export function takeFeedback(record: IssueRecord, { feedback, policy }: PullFacts): void {
  const { work } = record;
  const { blocker, delivery } = work;
  // Then even "looks good" may be the answer.
  const hasAsked = blocker?.kind === 'question' || delivery.leftForPerson !== undefined;
  const wantsAll = hasAsked || 'problems' in policy || policy.feedback !== 'addressed';
  let isReply = false;
  for (const { id, by, bot, url, body, context, isVerdict, isAddressed, isPast } of feedback) {
    if (work.messages.some((message) => message.id === id)) continue;
    const needsNothing = !hasAsked && !isVerdict && isRemark(body);
    if (isPast || needsNothing || !(wantsAll || isAddressed)) {
      addMessage(work, { id, kind: 'comment', by, context, wakes: false });
      if (needsNothing && !isPast && (wantsAll || isAddressed))
        acknowledge(record, { id, on: delivery.pull?.number ?? 0, reaction: '+1' });
      continue;
    }
    const isAboutText = /title|description|template|checklist/i.test(body) || undefined;
    const expects = /[?？](\s|$)/.test(body) ? 'answer' : isVerdict ? 'change' : undefined;
    addMessage(work, { id, kind: 'feedback', by, url, context, expects, isAboutText, wakes: true });
    isReply ||= !bot;
  }
  if (isReply && isActive(record)) continueWork(record, 'reply');
}

type Ended = 'changed' | 'described' | 'unchanged' | 'blocked';

/** Stores a finished session's answers. Feedback that the agent did not answer one by one gets the session's own. */
export function answerFeedback(work: Work, ended: Ended, { feedback, summary }: Claims): void {
  for (const message of work.messages) {
    if (message.kind !== 'feedback' || !message.seen || message.answer?.told || message.answer?.commit) continue;
    const isEdit = ended === 'described' && message.isAboutText === true;
    const isFixable = ended === 'changed' || isEdit;
    const whole: Answer = isFixable
      ? { outcome: 'fixed', reason: leadOf(summary) }
      : { outcome: ended === 'blocked' ? 'handed' : 'declined', reason: summary };
    const { outcome, reason } = feedback.find(({ id }) => id === message.id) ?? message.answer ?? whole;
    const answer = { outcome: fitting(outcome, reason, message), reason: clip(reason.trim(), MAX_ANSWER) };
    if (outcome !== 'fixed') message.answer = answer;
    else message.answer = isFixable ? { ...answer, ...(isEdit && { isEdit }) } : emptyFix();
  }
}

export function emptyFix(): Answer {
  return { outcome: 'handed', reason: 'The agent called it fixed, but nothing was published.' };
}

/** A question or a request for changes is not settled by a reaction, and nothing is settled without a reason. */
function fitting(outcome: Answer['outcome'], reason: string, { expects }: Message): Answer['outcome'] {
  if (outcome === 'fixed' || outcome === 'handed' || (outcome === 'noted' && !expects)) return outcome;
  if (!reason.trim()) return 'handed';
  return outcome === 'answered' || expects === 'answer' ? 'answered' : 'declined';
}

export function nameFixingCommit(work: Work, sha: string): void {
  for (const { answer } of work.messages) if (answer?.outcome === 'fixed' && !answer.isEdit) answer.commit ??= sha;
}

/** The next answers that reviewers have not been told. They wait for the commit that they came with. */
export function untoldAnswers(work: Work): (Message & { answer: Answer })[] {
  if ((work.edits.unpublished || work.description?.due) && !work.blocker) return [];
  const isDue = ({ told, outcome, commit, isEdit = false }: Answer): boolean =>
    !told && (outcome !== 'fixed' || commit !== undefined || isEdit);
  const due = work.messages.flatMap(({ answer, ...message }) =>
    answer && isDue(answer) ? { ...message, answer } : [],
  );
  return due.slice(0, ANSWERS_AT_ONCE);
}

export function markTold({ messages, delivery }: Work, ids: string[], now: number): void {
  for (const { id, answer } of messages) {
    if (!answer || answer.told || !ids.includes(id)) continue;
    answer.told = true;
    if (answer.outcome === 'handed' && delivery.pull)
      delivery.leftForPerson = { count: (delivery.leftForPerson?.count ?? 0) + 1, at: now };
  }
}
