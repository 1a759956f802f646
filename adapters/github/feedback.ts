import { once } from 'es-toolkit';
import { parseCommand } from '../../core/commands.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import type { Feedback } from '../../core/pull/facts.ts';
import { addressesControl } from '../../core/remarks.ts';
import type { Comment, PullState } from '../../core/snapshot.ts';
import { hasMarker, isEcho } from '../../core/wording/markers.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';
import type { RepoApi } from './client.ts';
import { type IssueComment, shownComment } from './comments.ts';
import type { Review } from './reviews.ts';
import { readInlineComments, readOpenThreads } from './threads.ts';
import { authorOf, inlineAuthor, loginOf, type Trust } from './trust.ts';

type Written = Pick<IssueComment, 'id' | 'user' | 'html_url'> & { pull_request_review_id?: number | null };

export interface Discussion {
  pull: PullState;
  reviews: Review[];
  comments: IssueComment[];
  /** The ids of the feedback that the record has already. */
  known: Set<string>;
  /** For someone else's pull request: when Control was asked to help. */
  since: string | undefined;
}

/** Read after the reviews, so that a review is never seen without its inline comments. */
export async function readFeedback(
  api: RepoApi,
  { pull, reviews: all, comments, known, since }: Discussion,
  trust: Trust,
  markdown: MarkdownFilter,
): Promise<{ feedback: Feedback[]; commands: Comment[] }> {
  const drafts = new Set(all.filter(({ state }) => state === 'PENDING').map(({ id }) => id));
  const verdicts = new Set(all.filter(({ state }) => state === 'CHANGES_REQUESTED').map(({ id }) => id));
  // Every inline comment belongs to a review, if only to an empty one.
  const inline = all.length === 0 ? [] : await readInlineComments(api, pull.number);
  const openThreads = once(() => readOpenThreads(api, pull.number));
  const feedback: Feedback[] = [];
  const commands: Comment[] = [];

  async function offer(
    kind: string,
    { id: number, user, html_url: url, pull_request_review_id: review = kind === 'review' ? number : null }: Written,
    at: string,
    written: string,
    { context = '', ifEmpty = '', isOpen = async (): Promise<boolean> => false } = {},
  ): Promise<void> {
    const id = `${kind}-${number}`;
    const author = authorOf(user);
    if (known.has(id) || hasMarker(written) || (author.bot && isEcho(written)) || !(await trust(user))) return;
    const body = (await shownComment(markdown, written, author.bot)) || ifEmpty;
    if (!body) return;
    if (parseCommand(body)) {
      // Those in the conversation are read in order, with the Issue's.
      if (kind !== 'comment') commands.push({ ...author, id: number, inReview: id, at, body, trusted: true });
      return;
    }
    const isVerdict = verdicts.has(review ?? 0);
    const isAddressed = isVerdict || kind === 'inline' || addressesControl(body, await api.login());
    const isPast = since !== undefined && Date.parse(at) < Date.parse(since) && !(await isOpen());
    feedback.push({ ...author, id, url, body, text: withoutInvisible(context) + body, isVerdict, isAddressed, isPast });
  }

  for (const review of all) {
    const { id, state, body, submitted_at } = review;
    const isBare = state === 'CHANGES_REQUESTED' && !inline.some((comment) => comment.pull_request_review_id === id);
    const text = body?.trim() ?? '';
    const ifEmpty = isBare ? 'Changes are requested, with no text.' : '';
    const counts =
      state === 'CHANGES_REQUESTED' || state === 'COMMENTED' || (state === 'APPROVED' && parseCommand(text));
    const isOpen = async (): Promise<boolean> => stands(review, all, pull.headSha);
    if ((text || isBare) && counts) await offer('review', review, submitted_at ?? '', text, { ifEmpty, isOpen });
  }
  for (const comment of inline.filter(({ pull_request_review_id: review }) => !drafts.has(review ?? 0))) {
    const { id, path, line, original_line, diff_hunk, in_reply_to_id: parent } = comment;
    const place = `On ${[path, line ?? original_line].filter(Boolean).join(', line ')}`;
    const context = parent ? `${place}, in reply to inline-${parent}:\n\n` : `${place}:\n\n${diff_hunk}\n\n`;
    const user = inlineAuthor(comment.user, all.find((review) => review.id === comment.pull_request_review_id)?.user);
    // A thread gets one answer, to its last comment.
    const isLast = inline.findLast((other) => (other.in_reply_to_id ?? other.id) === (parent ?? id)) === comment;
    const isOpen = async (): Promise<boolean> => isLast && (await openThreads()).has(parent ?? id);
    await offer('inline', { ...comment, user }, comment.created_at, comment.body, { context, isOpen });
  }
  for (const comment of comments) await offer('comment', comment, comment.created_at, comment.body);
  return { feedback, commands };
}

/** A request for changes stands until its reviewer's next verdict, and any other review until the next push. */
function stands(review: Review, all: Review[], head: string): boolean {
  if (review.state !== 'CHANGES_REQUESTED') return review.commit_id === head;
  return all.findLast(({ user, state }) => loginOf(user) === loginOf(review.user) && state !== 'COMMENTED') === review;
}
