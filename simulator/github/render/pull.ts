import { mapValues, sumBy } from 'es-toolkit';
import { comparePull } from '../git/comparison.ts';
import { mergeState } from '../model/mergeability.ts';
import type { GitHub } from '../model/state.ts';
import type { Account, Pull, Review, ReviewComment } from '../model/types.ts';
import { identity, type Json, lifetime, renderAccount, renderInlineAuthor, timestamp } from './account.ts';
import { authorship, issueUrl, noReactions, pageUrl, renderConversation } from './issue.ts';
import { apiUrl, renderRepository } from './repository.ts';

function pullUrl(gh: GitHub, issue: Pull): string {
  return `${apiUrl(gh, issue.repo)}/pulls/${issue.number}`;
}

function hrefs(links: Record<string, string>): Json {
  return mapValues(links, (href) => ({ href }));
}

/** A pull request as lists show it: no mergeability and no counts. */
export function renderListedPull(gh: GitHub, issue: Pull): Json {
  const { repo, pull } = issue;
  const url = pullUrl(gh, issue);
  const page = pageUrl(gh, issue);
  const side = (ref: string, sha: string, fork?: Account): Json => ({
    label: `${(fork ?? repo.owner).login}:${ref}`,
    ref,
    sha,
    user: renderAccount(gh, fork ?? repo.owner),
    repo: renderRepository(gh, fork ? { ...repo, id: fork.id, owner: fork } : repo),
  });
  const related = {
    issue: issueUrl(gh, issue),
    comments: `${issueUrl(gh, issue)}/comments`,
    commits: `${url}/commits`,
    review_comments: `${url}/comments`,
    review_comment: `${apiUrl(gh, repo)}/pulls/comments{/number}`,
    statuses: `${apiUrl(gh, repo)}/statuses/${pull.headSha}`,
  };
  return {
    ...identity('PR', pull.id),
    ...renderConversation(gh, issue),
    head: side(pull.head, pull.headSha, pull.fork),
    base: side(pull.base, pull.baseSha),
    draft: pull.draft,
    merged_at: pull.merge ? timestamp(pull.merge.at) : null,
    merge_commit_sha: pull.merge?.sha ?? null,
    ...{ auto_merge: null, requested_reviewers: [], requested_teams: [] },
    ...{ url, diff_url: `${page}.diff`, patch_url: `${page}.patch` },
    ...Object.fromEntries(Object.entries(related).map(([name, link]) => [`${name}_url`, link])),
    _links: hrefs({ ...related, self: url, html: page }),
  };
}

export async function renderPull(gh: GitHub, issue: Pull, viewer?: Account): Promise<Json> {
  const { commits, files } = await comparePull(issue);
  const state = await mergeState(gh, issue, viewer);
  const { merge, reviews } = issue.pull;
  return {
    ...renderListedPull(gh, issue),
    mergeable: state === 'unknown' ? null : state !== 'dirty',
    mergeable_state: state,
    merged: merge !== undefined,
    merged_by: merge ? renderAccount(gh, merge.by) : null,
    maintainer_can_modify: false,
    comments: issue.comments.length,
    review_comments: sumBy(reviews, (review) => review.comments.length),
    commits: commits.length,
    changed_files: files.length,
    additions: sumBy(files, (file) => file.additions),
    deletions: sumBy(files, (file) => file.deletions),
  };
}

export function renderReview(gh: GitHub, issue: Pull, review: Review): Json {
  const page = `${pageUrl(gh, issue)}#pullrequestreview-${review.id}`;
  return {
    ...identity('PRR', review.id),
    state: review.state,
    body: review.body,
    commit_id: review.sha,
    ...authorship(gh, issue.repo, review.author),
    submitted_at: timestamp(review.at),
    html_url: page,
    pull_request_url: pullUrl(gh, issue),
    _links: hrefs({ html: page, pull_request: pullUrl(gh, issue) }),
  };
}

export function renderReviewComment(gh: GitHub, issue: Pull, review: Review, comment: ReviewComment): Json {
  const url = `${apiUrl(gh, issue.repo)}/pulls/comments/${comment.id}`;
  const page = `${pageUrl(gh, issue)}#pullrequestreview-${review.id}`;
  return {
    ...identity('PRRC', comment.id),
    ...{ path: comment.path, body: comment.body, diff_hunk: comment.diffHunk, side: 'RIGHT' },
    pull_request_review_id: review.id,
    in_reply_to_id: comment.inReplyTo?.id,
    commit_id: comment.line === null ? comment.originalSha : issue.pull.headSha,
    original_commit_id: comment.originalSha,
    // GitHub's description lets an outdated comment's line be null only in webhooks.
    ...{ line: comment.line ?? undefined, original_line: comment.originalLine },
    ...{ position: comment.line ?? comment.originalLine, original_position: comment.originalLine },
    ...{ start_line: null, original_start_line: null, start_side: null },
    ...authorship(gh, issue.repo, review.author),
    user: renderInlineAuthor(gh, review.author),
    reactions: noReactions(url),
    ...{ url, html_url: page, pull_request_url: pullUrl(gh, issue) },
    _links: hrefs({ self: url, html: page, pull_request: pullUrl(gh, issue) }),
    ...lifetime(review.at),
  };
}
