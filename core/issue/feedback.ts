import { leadOf } from '../wording/description.ts';
import { oneLine } from '../wording/text.ts';
import type { Answer, Message } from './conversation.ts';
import type { Claims } from './events.ts';
import type { Work } from './record.ts';

const MAX_REASON = 200;
/** So many answers always fit in one comment. */
const ANSWERS_AT_ONCE = 50;

/**
 * Stores a finished session's answers. Feedback that the agent did not answer one by one gets the
 * session's own outcome and summary. A fix counts only with a commit to name, or an edit to the pull request.
 */
export function answerFeedback(
  work: Work,
  ended: 'changed' | 'described' | 'unchanged' | 'blocked',
  claims: Claims,
): void {
  const { feedback, summary } = claims;
  const isChanged = ended === 'changed' || ended === 'described';
  const fallback = isChanged ? 'fixed' : ended === 'unchanged' && summary.trim() ? 'declined' : 'handed';
  for (const message of work.messages) {
    if (message.kind !== 'feedback' || !message.seen || message.answer?.told || message.answer?.commit) continue;
    const { outcome, reason } = feedback.find(({ id }) => id === message.id) ??
      message.answer ?? { outcome: fallback, reason: isChanged ? leadOf(summary) : summary };
    const isEmptyFix = outcome === 'fixed' && !isChanged;
    const isUnreasoned = outcome === 'declined' && !reason.trim();
    message.answer = {
      outcome: isEmptyFix || isUnreasoned ? 'handed' : outcome,
      reason: oneLine(isEmptyFix ? 'The agent called it fixed, but nothing was published.' : reason, MAX_REASON),
      ...(ended === 'described' && { isEdit: true }),
    };
  }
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
