import { z } from 'zod';
import { comparePull } from '../git/comparison.ts';
import { hunkUpTo } from '../git/patch.ts';
import { withHtml } from '../http/attachments.ts';
import { page, pageQuery, pullOf, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { found, HttpError } from '../model/errors.ts';
import { inlineComments } from '../model/mergeability.ts';
import { dismissReview, submitReview } from '../model/reviews.ts';
import { pullsOf } from '../model/state.ts';
import type { Pull } from '../model/types.ts';
import { renderReview, renderReviewComment } from '../render/pull.ts';
import { bodyText, commentText } from './fields.ts';

const STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

const submission = z.strictObject({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']),
  body: bodyText.default(''),
  commit_id: z.string().optional(),
  comments: z.array(z.strictObject({ path: z.string(), line: z.int().min(1), body: commentText })).default([]),
});

const reply = z.strictObject({ body: commentText });
const dismissal = z.strictObject({ message: commentText });

async function whyRefused(
  { actor, body }: RepoCall<unknown, z.infer<typeof submission>>,
  issue: Pull,
): Promise<string | undefined> {
  if (actor === issue.author && body.event !== 'COMMENT') return 'Can not approve or reject your own pull request';
  if (body.event !== 'APPROVE' && !body.body && body.comments.length === 0) return 'A body is required';
  const { commits, files } = await comparePull(issue);
  if (body.commit_id && !commits.some(({ sha }) => sha === body.commit_id)) {
    return 'The commit is not part of the pull request';
  }
  const stray = body.comments.find(({ path }) => !files.some(({ filename }) => filename === path));
  return stray && `Path could not be resolved: ${stray.path}`;
}

export const reviewRoutes: Route[] = [
  repoRoute('GET /pulls/{pull_number}/reviews', { query: pageQuery }, (call) => {
    const issue = pullOf(call);
    return page(call, issue.pull.reviews, (review) => renderReview(call.gh, issue, review));
  }),

  repoRoute('GET /pulls/{pull_number}/reviews/{review_id}', {}, (call) => {
    const issue = pullOf(call);
    const review = found(issue.pull.reviews.find(({ id }) => id === Number(call.params.review_id)));
    return { json: withHtml(call, renderReview(call.gh, issue, review)) };
  }),

  repoRoute('GET /pulls/comments/{comment_id}', {}, (call) => {
    const all = pullsOf(call.repo).flatMap((issue) => inlineComments(issue).map((inline) => ({ issue, ...inline })));
    const { issue, review, comment } = found(all.find((each) => each.comment.id === Number(call.params.comment_id)));
    return { json: withHtml(call, renderReviewComment(call.gh, issue, review, comment)) };
  }),

  repoRoute('POST /pulls/{pull_number}/reviews', { body: submission }, async (call) => {
    const { gh, actor, body } = call;
    const issue = pullOf(call);
    const message = await whyRefused(call, issue);
    if (message) throw new HttpError(422, message);
    const sha = body.commit_id ?? issue.pull.headSha;
    const { files } = await comparePull(issue);
    const comments = body.comments.map(({ path, line, body }) => ({
      ...{ id: gh.nextId(), path, line, body, originalLine: line, originalSha: sha },
      diffHunk: hunkUpTo(files.find(({ filename }) => filename === path)?.patch ?? '', line),
    }));
    const state = STATES[body.event];
    const review = submitReview(gh, issue, { author: actor, state, body: body.body, sha, comments });
    return { json: renderReview(gh, issue, review) };
  }),

  repoRoute('PUT /pulls/{pull_number}/reviews/{review_id}/dismissals', { needs: 'write', body: dismissal }, (call) => {
    const issue = pullOf(call);
    const review = found(issue.pull.reviews.find(({ id }) => id === Number(call.params.review_id)));
    dismissReview(call.gh, issue, call.actor, review, call.body.message);
    return { json: renderReview(call.gh, issue, review) };
  }),

  repoRoute('GET /pulls/{pull_number}/comments', { query: pageQuery }, (call) => {
    const issue = pullOf(call);
    const inline = inlineComments(issue);
    return page(call, inline, ({ review, comment }) => renderReviewComment(call.gh, issue, review, comment));
  }),

  repoRoute('POST /pulls/{pull_number}/comments/{comment_id}/replies', { body: reply }, (call) => {
    const { gh, actor, params } = call;
    const issue = pullOf(call);
    const { comment: root } = found(
      inlineComments(issue).find(({ comment }) => comment.id === Number(params.comment_id)),
    );
    if (root.inReplyTo) throw new HttpError(422, 'Replies to replies are not supported');
    const comment = { ...root, id: gh.nextId(), body: call.body.body, inReplyTo: root, resolvedBy: undefined };
    const sha = issue.pull.headSha;
    const review = submitReview(gh, issue, { author: actor, state: 'COMMENTED', body: '', sha, comments: [comment] });
    return { status: 201, json: renderReviewComment(gh, issue, review, comment) };
  }),
];
