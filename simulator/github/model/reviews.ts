import { changedFiles, readCommit } from '../git/history.ts';
import { followLine } from '../git/patch.ts';
import type { Json } from '../render/account.ts';
import { renderListedPull, renderReview, renderReviewComment } from '../render/pull.ts';
import { HttpError } from './errors.ts';
import { emit } from './events.ts';
import { touch } from './issues.ts';
import { type InlineComment, inlineComments, type Thread } from './mergeability.ts';
import { reviewRulesFor } from './rules.ts';
import { branchTip, type GitHub, recordWrite } from './state.ts';
import type { Account, Pull, Review } from './types.ts';

function emitAbout(gh: GitHub, issue: Pull, sender: Account, event: string, fields: Json): void {
  emit(gh, issue.repo, sender, event, { ...fields, pull_request: renderListedPull(gh, issue) });
}

function emitReview(gh: GitHub, issue: Pull, sender: Account, action: string, review: Review): void {
  // Webhooks spell the state in lower case, REST in capitals.
  const rendered = { ...renderReview(gh, issue, review), state: review.state.toLowerCase() };
  emitAbout(gh, issue, sender, 'pull_request_review', { action, review: rendered });
}

function commentInWebhook(gh: GitHub, issue: Pull, { review, comment }: InlineComment): Json {
  return { ...renderReviewComment(gh, issue, review, comment), line: comment.line };
}

export function submitReview(gh: GitHub, issue: Pull, content: Omit<Review, 'id' | 'at'>): Review {
  const { repo, number } = issue;
  const review = { ...content, id: gh.nextId(), at: touch(issue) };
  const { id, author, sha, state, body } = review;
  issue.pull.reviews.push(review);
  recordWrite(gh, repo, author, { kind: 'review.submitted', number, id, sha, name: state, text: body });
  emitReview(gh, issue, author, 'submitted', review);
  for (const inline of review.comments) {
    if (inline.inReplyTo)
      recordWrite(gh, repo, author, { kind: 'review.replied', number, id: inline.id, text: inline.body });
    const comment = commentInWebhook(gh, issue, { review, comment: inline });
    emitAbout(gh, issue, author, 'pull_request_review_comment', { action: 'created', comment });
  }
  return review;
}

export function dismissReview(gh: GitHub, issue: Pull, actor: Account, review: Review, message: string): void {
  if (review.state === 'COMMENTED' || review.state === 'DISMISSED') {
    throw new HttpError(422, `Can not dismiss a ${review.state.toLowerCase()} pull request review`);
  }
  review.state = 'DISMISSED';
  touch(issue);
  recordWrite(gh, issue.repo, actor, { kind: 'review.dismissed', number: issue.number, id: review.id, text: message });
  emitReview(gh, issue, actor, 'dismissed', review);
}

export function markThread(
  gh: GitHub,
  issue: Pull,
  actor: Account,
  thread: Thread,
  action: 'resolved' | 'unresolved',
): void {
  const { root } = thread;
  if ((action === 'resolved') === (root.resolvedBy !== undefined)) return;
  root.resolvedBy = action === 'resolved' ? actor : undefined;
  recordWrite(gh, issue.repo, actor, { kind: `thread.${action}`, number: issue.number, id: root.id });
  const comments = thread.comments.map((inline) => commentInWebhook(gh, issue, inline));
  emitAbout(gh, issue, actor, 'pull_request_review_thread', { action, thread: { node_id: thread.id, comments } });
}

/** After the head has moved on from `before`: inline comments follow their lines, and approvals may go stale. */
export async function updateReviews(gh: GitHub, issue: Pull, pusher: Account, before: string): Promise<void> {
  const { repo, pull } = issue;
  const inline = inlineComments(issue);
  const files = inline.length > 0 ? await changedFiles(repo.git, before, pull.headSha) : [];
  for (const { comment } of inline) {
    const file = files.find(({ filename, previous_filename }) => (previous_filename ?? filename) === comment.path);
    if (!file || comment.line === null) continue;
    comment.line = file.status === 'modified' ? followLine(file.patch ?? '', comment.line) : null;
  }
  const dismisses = reviewRulesFor(repo, pull.base).some(({ dismissStaleReviews }) => dismissStaleReviews);
  for (const review of pull.reviews.filter(({ state }) => state === 'APPROVED')) {
    if (dismisses) dismissReview(gh, issue, pusher, review, 'The head has moved.');
    else if (await isBaseMergedInto(issue, review.sha)) review.sha = pull.headSha;
  }
}

/** GitHub then shows an approval of `sha` as one of the new head. */
async function isBaseMergedInto({ repo, pull }: Pull, sha: string): Promise<boolean> {
  const [first, second] = (await readCommit(repo.git, pull.headSha)).parents;
  const base = branchTip(repo, pull.base);
  return first === sha && second !== undefined && base !== undefined && repo.git.contains(base, second);
}
