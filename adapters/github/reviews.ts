import { z } from 'zod';
import { parseCommand } from '../../core/commands.ts';
import { withoutInvisible } from '../../core/invisible.ts';
import type { Feedback, Opinion } from '../../core/pull/facts.ts';
import type { Comment } from '../../core/snapshot.ts';
import { hasMarker, isEcho } from '../../core/wording/markers.ts';
import { clipStart } from '../../core/wording/text.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';
import type { RepoApi } from './client.ts';
import { type IssueComment, shownComment } from './comments.ts';
import { actor, authorOf, inlineAuthor, loginOf, type Trust } from './trust.ts';

const MAX_HUNK = 600;

const reviews = z.array(
  z.object({
    id: z.number(),
    user: actor,
    body: z.string().nullish(),
    state: z.string(),
    commit_id: z.string().nullable(),
    submitted_at: z.string().nullish(),
    html_url: z.string(),
  }),
);
export type Review = z.output<typeof reviews>[number];

const inlineComments = z.array(
  z.object({
    id: z.number(),
    user: actor,
    body: z.string(),
    pull_request_review_id: z.number().nullable(),
    in_reply_to_id: z.number().nullish(),
    created_at: z.string(),
    path: z.string(),
    line: z.number().nullish(),
    original_line: z.number().nullish(),
    diff_hunk: z.string().transform((hunk) => clipStart(hunk, MAX_HUNK)),
    html_url: z.string(),
  }),
);

export function readReviews(api: RepoApi, pull_number: number): Promise<Review[]> {
  return api.list('/pulls/{pull_number}/reviews', { pull_number }, reviews);
}

/** Each trusted reviewer's last approval or change request, unless that was dismissed. A comment changes neither. */
export async function opinionsIn(all: Review[], trust: Trust): Promise<Opinion[]> {
  const decisive = all.filter(({ state }) => ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state));
  const opinions: Opinion[] = [];
  const lastOfEach = new Map(decisive.map((review) => [loginOf(review.user), review]));
  for (const { user, state, commit_id: sha, submitted_at } of lastOfEach.values()) {
    if (state === 'DISMISSED' || !(await trust(user))) continue;
    opinions.push({ ...authorOf(user), approves: state === 'APPROVED', sha, at: submitted_at ?? '' });
  }
  return opinions;
}

type Written = Pick<IssueComment, 'id' | 'user' | 'html_url'> & { pull_request_review_id?: number | null };

export interface Discussion {
  pull: number;
  reviews: Review[];
  comments: IssueComment[];
  /** The ids of the feedback that the record has already. */
  known: Set<string>;
}

/** Read after the reviews, so that a review is never seen without its inline comments. */
export async function readFeedback(
  api: RepoApi,
  { pull, reviews: all, comments, known }: Discussion,
  trust: Trust,
  markdown: MarkdownFilter,
): Promise<{ feedback: Feedback[]; commands: Comment[] }> {
  const drafts = new Set(all.filter(({ state }) => state === 'PENDING').map(({ id }) => id));
  const verdicts = new Set(all.filter(({ state }) => state === 'CHANGES_REQUESTED').map(({ id }) => id));
  // Every inline comment belongs to a review, if only to an empty one.
  const inline =
    all.length === 0 ? [] : await api.list('/pulls/{pull_number}/comments', { pull_number: pull }, inlineComments);

  const feedback: Feedback[] = [];
  const commands: Comment[] = [];
  async function offer(
    kind: string,
    { id: number, user, html_url: url, pull_request_review_id: review = kind === 'review' ? number : null }: Written,
    at: string,
    written: string,
    { context = '', ifEmpty = '' } = {},
  ): Promise<void> {
    const id = `${kind}-${number}`;
    const author = authorOf(user);
    if (known.has(id) || hasMarker(written) || (author.bot && isEcho(written)) || !(await trust(user))) return;
    const body = (await shownComment(markdown, written)) || ifEmpty;
    if (!body) return;
    const isVerdict = verdicts.has(review ?? 0);
    if (parseCommand(body)) commands.push({ ...author, id: number, inReview: id, at, body, trusted: true });
    else feedback.push({ ...author, id, url, text: withoutInvisible(context) + body, isVerdict });
  }

  for (const review of all) {
    const { id, state, body, submitted_at } = review;
    const isBare = state === 'CHANGES_REQUESTED' && !inline.some((comment) => comment.pull_request_review_id === id);
    const text = body?.trim() ?? '';
    const ifEmpty = isBare ? 'Changes are requested, with no text.' : '';
    const counts =
      state === 'CHANGES_REQUESTED' || state === 'COMMENTED' || (state === 'APPROVED' && parseCommand(text));
    if ((text || isBare) && counts) await offer('review', review, submitted_at ?? '', text, { ifEmpty });
  }
  for (const comment of inline.filter(({ pull_request_review_id: review }) => !drafts.has(review ?? 0))) {
    const { path, line, original_line, diff_hunk, in_reply_to_id: parent } = comment;
    const place = `On ${[path, line ?? original_line].filter(Boolean).join(', line ')}`;
    const context = parent ? `${place}, in reply to inline-${parent}:\n\n` : `${place}:\n\n${diff_hunk}\n\n`;
    const user = inlineAuthor(comment.user, all.find(({ id }) => id === comment.pull_request_review_id)?.user);
    await offer('inline', { ...comment, user }, comment.created_at, comment.body, { context });
  }
  for (const comment of comments.filter(({ body }) => !parseCommand(body))) {
    await offer('comment', comment, comment.created_at, comment.body);
  }
  return { feedback, commands };
}
