import type { CheckRun, CheckStatus, Conclusion } from './model/check-types.ts';
import { queueOf } from './model/merge-queue.ts';
import { threadsOf } from './model/review-results.ts';
import { type GitHub, isPull } from './model/state.ts';
import type { Pull, Review } from './model/types.ts';
import { namedIssue, namedRepository } from './views.ts';

export interface CheckView {
  id: number;
  sha: string;
  name: string;
  status: CheckStatus;
  conclusion: Conclusion | null;
  app: string;
  suiteId: number;
  attempt: number;
  /** Only for an Actions job. */
  workflow?: string;
  runId?: number;
}

export interface ReviewView extends Pick<Review, 'id' | 'state' | 'body' | 'sha'> {
  author: string;
}

export interface ThreadView {
  /** As GraphQL names it. */
  id: string;
  path: string;
  /** Null once a push has changed that line. */
  line: number | null;
  resolved: boolean;
  comments: { id: number; author: string; body: string }[];
}

/** Copies of what surrounds pull requests, oldest first. */
export interface PullViews {
  /** Earlier attempts included. */
  checks(repo: string, sha?: string): CheckView[];
  reviews(repo: string, number: number): ReviewView[];
  threads(repo: string, number: number): ThreadView[];
  /** The numbers of the pull requests that wait to merge into a branch, the default unless named. */
  mergeQueue(repo: string, branch?: string): number[];
}

export function viewCheck({ id, name, status, conclusion, attempt, suite }: CheckRun): CheckView {
  return {
    ...{ id, name, status, conclusion, attempt, sha: suite.sha, app: suite.app.slug, suiteId: suite.id },
    ...(suite.workflow && { workflow: suite.workflow.name, runId: suite.workflow.runId }),
  };
}

export function createPullViews(gh: GitHub): PullViews {
  function namedPull(repo: string, number: number): Pull {
    const issue = namedIssue(gh, repo, number);
    if (!isPull(issue)) throw new Error(`${repo}#${number} is not a pull request`);
    return issue;
  }

  return {
    checks: (repo, sha) =>
      namedRepository(gh, repo)
        .suites.filter((suite) => suite.sha === (sha ?? suite.sha))
        .flatMap(({ runs }) => runs.map(viewCheck))
        .sort((a, b) => a.id - b.id),
    reviews: (repo, number) =>
      namedPull(repo, number).pull.reviews.map(({ id, author, state, body, sha }) => ({
        id,
        author: author.login,
        state,
        body,
        sha,
      })),
    threads: (repo, number) =>
      threadsOf(namedPull(repo, number)).map(({ id, root, comments }) => ({
        ...{ id, path: root.path, line: root.line, resolved: root.resolvedBy !== undefined },
        comments: comments.map(({ review, comment }) => ({
          id: comment.id,
          author: review.author.login,
          body: comment.body,
        })),
      })),
    mergeQueue(name, branch) {
      const repo = namedRepository(gh, name);
      return queueOf(repo, branch ?? repo.defaultBranch).map(({ number }) => number);
    },
  };
}
