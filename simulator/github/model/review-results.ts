import { uniqBy } from 'es-toolkit';
import { reviewRulesFor } from './rules.ts';
import { type GitHub, isAtLeast, permissionOf } from './state.ts';
import type { Pull, Review, ReviewComment } from './types.ts';

export interface InlineComment {
  review: Review;
  comment: ReviewComment;
}

/** An inline comment and its replies. */
export interface Thread {
  id: string;
  root: ReviewComment;
  comments: InlineComment[];
}

export type ReviewDecision = 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED';

export function inlineComments({ pull }: Pull): InlineComment[] {
  return pull.reviews.flatMap((review) => review.comments.map((comment) => ({ review, comment })));
}

export function threadsOf(issue: Pull): Thread[] {
  const threads = Map.groupBy(inlineComments(issue), ({ comment }) => comment.inReplyTo ?? comment);
  return [...threads].map(([root, comments]) => ({ id: `PRRT_${root.id}`, root, comments }));
}

/** Only the last approval or change request of each user with write access counts. Where no rule asks for reviews there is no decision. */
export function reviewDecision(gh: GitHub, { repo, pull }: Pull): ReviewDecision | null {
  const rules = reviewRulesFor(repo, pull.base);
  if (rules.length === 0) return null;
  const verdicts = pull.reviews
    .filter(({ state }) => state !== 'COMMENTED')
    .filter(
      ({ author }) => isAtLeast(permissionOf(repo, author), 'write') || gh.apps.some(({ bot }) => bot === author),
    );
  const states = uniqBy(verdicts.reverse(), ({ author }) => author).map(({ state }) => state);
  if (states.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
  const needed = Math.max(...rules.map(({ approvals }) => approvals));
  if (needed === 0) return null;
  return states.filter((state) => state === 'APPROVED').length >= needed ? 'APPROVED' : 'REVIEW_REQUIRED';
}
