import { z } from 'zod';
import { comparePull } from '../git/comparison.ts';
import { page, pageQuery } from '../http/paging.ts';
import { pullOf, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { announce } from '../model/announce.ts';
import { recordWrite } from '../model/hub.ts';
import { touch } from '../model/issues.ts';
import { Refusal } from '../model/refusal.ts';
import type { Pull, Review } from '../model/types.ts';
import { renderListedPull, renderReview, renderReviewComment } from '../render/pull.ts';
import { bodyText, commentText, since } from './fields.ts';

const STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' } as const;

const submission = z.strictObject({
  event: z.enum(['APPROVE', 'REQUEST_CHANGES', 'COMMENT']),
  body: bodyText.default(''),
  commit_id: z.string().optional(),
  comments: z
    .array(
      z.strictObject({
        path: z.string(),
        line: z.int().min(1),
        body: commentText,
        side: z.literal('RIGHT').optional(),
      }),
    )
    .default([]),
});

async function objection(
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

function report({ hub, repo, actor }: RepoCall, issue: Pull, review: Review): void {
  const { id, sha, state, body } = review;
  recordWrite(hub, repo, actor, { kind: 'review.submitted', number: issue.number, id, sha, name: state, text: body });
  const pull_request = renderListedPull(hub, issue);
  // Webhooks spell the state in lower case, REST in capitals.
  const submitted = { ...renderReview(hub, issue, review), state: state.toLowerCase() };
  announce(hub, repo, actor, 'pull_request_review', { action: 'submitted', review: submitted, pull_request });
  for (const inline of review.comments) {
    const comment = renderReviewComment(hub, issue, review, inline);
    announce(hub, repo, actor, 'pull_request_review_comment', { action: 'created', comment, pull_request });
  }
}

export const reviewRoutes: Route[] = [
  repoRoute('GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews', { query: pageQuery }, (call) => {
    const issue = pullOf(call);
    return page(call, issue.pull.reviews, (review) => renderReview(call.hub, issue, review));
  }),

  repoRoute('POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews', { body: submission }, async (call) => {
    const { hub, actor, body } = call;
    const issue = pullOf(call);
    const message = await objection(call, issue);
    if (message) throw new Refusal(422, message);
    const review: Review = {
      id: hub.nextId(),
      author: actor,
      state: STATES[body.event],
      body: body.body,
      sha: body.commit_id ?? issue.pull.headSha,
      at: touch(issue),
      comments: body.comments.map(({ path, line, body }) => ({ id: hub.nextId(), path, line, body })),
    };
    issue.pull.reviews.push(review);
    report(call, issue, review);
    return { json: renderReview(hub, issue, review) };
  }),

  repoRoute(
    'GET /repos/{owner}/{repo}/pulls/{pull_number}/comments',
    { query: pageQuery.extend({ since }) },
    (call) => {
      const issue = pullOf(call);
      const inline = issue.pull.reviews
        .filter((review) => review.at >= call.query.since)
        .flatMap((review) => review.comments.map((comment) => ({ review, comment })));
      return page(call, inline, ({ review, comment }) => renderReviewComment(call.hub, issue, review, comment));
    },
  ),
];
