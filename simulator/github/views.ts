import { pick } from 'es-toolkit';
import type { CheckRun } from './model/check-types.ts';
import { queueOf } from './model/merge-queue.ts';
import { type Thread, threadsOf } from './model/mergeability.ts';
import { findAccount, findRepository, fullName, type GitHub, isPull } from './model/state.ts';
import type { Account, Comment, Issue, Pull, PullDetails, Repository, Review, ReviewComment } from './model/types.ts';
import { pageUrl } from './render/issue.ts';
import { webUrl } from './render/repository.ts';

export interface IssueView extends Pick<Issue, 'number' | 'id' | 'title' | 'state'> {
  repo: string;
  body: string;
  author: string;
  labels: string[];
  htmlUrl: string;
}

export interface PullView extends IssueView, Pick<PullDetails, 'head' | 'headSha' | 'base' | 'draft'> {
  merged: boolean;
  mergeCommitSha: string | undefined;
}

/** A comment or a review. */
export type PostView = Pick<IssueView, 'id' | 'author' | 'body'>;
export type CommentView = PostView & Pick<IssueView, 'repo' | 'number'>;

export interface RepositoryView extends Pick<Repository, 'id' | 'defaultBranch'> {
  fullName: string;
  /** The bare repository, to read. Write to it over HTTP, or the server will not notice. */
  path: string;
  cloneUrl: string;
  htmlUrl: string;
}

export interface CheckView extends Pick<CheckRun, 'id' | 'name' | 'status' | 'conclusion' | 'attempt'> {
  sha: string;
  app: string;
  suiteId: number;
  /** Only for an Actions job. */
  workflow?: string;
  runId?: number;
}

export type ReviewView = PostView & Pick<Review, 'state' | 'sha'>;

export interface ThreadView extends Pick<Thread, 'id'>, Pick<ReviewComment, 'path' | 'line'> {
  resolved: boolean;
  comments: PostView[];
}

function known<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`The local GitHub has no ${what}`);
  return value;
}

export function namedRepository(gh: GitHub, name: string): Repository {
  return known(findRepository(gh, name), `repository ${name}`);
}

export function namedAccount(gh: GitHub, login: string): Account {
  return known(findAccount(gh, login), `user ${login}`);
}

export function namedIssue(gh: GitHub, repo: string, number: number): Issue {
  return known(namedRepository(gh, repo).issues.get(number), `Issue ${repo}#${number}`);
}

export function viewIssue(gh: GitHub, issue: Issue): IssueView {
  const { number, id, title, state } = issue;
  return {
    ...{ repo: fullName(issue.repo), number, id, title, body: issue.body ?? '', state },
    author: issue.author.login,
    labels: issue.labels.map((label) => label.name),
    htmlUrl: pageUrl(gh, issue),
  };
}

function viewPost({ id, author, body }: Pick<Comment, 'id' | 'author' | 'body'>): PostView {
  return { id, author: author.login, body };
}

function viewPull(gh: GitHub, issue: Pull): PullView {
  const { id, head, headSha, base, draft, merge } = issue.pull;
  return { ...viewIssue(gh, issue), id, head, headSha, base, draft, merged: !!merge, mergeCommitSha: merge?.sha };
}

export function viewCheck({ id, name, status, conclusion, attempt, suite }: CheckRun): CheckView {
  return {
    ...{ id, name, status, conclusion, attempt, sha: suite.sha, app: suite.app.slug, suiteId: suite.id },
    ...(suite.workflow && { workflow: suite.workflow.name, runId: suite.workflow.runId }),
  };
}

/** Copies of the present state, oldest first. Reading them makes no request. With no repository named, they cover all. */
export function createViews(gh: GitHub) {
  function namedPull(repo: string, number: number): Pull {
    const issue = namedIssue(gh, repo, number);
    if (!isPull(issue)) throw new Error(`${repo}#${number} is not a pull request`);
    return issue;
  }

  const within = (repo?: string): Issue[] =>
    (repo ? [namedRepository(gh, repo)] : gh.repositories).flatMap(({ issues }) => [...issues.values()]);
  return {
    repository(name: string): RepositoryView {
      const repo = namedRepository(gh, name);
      const { id, defaultBranch, git } = repo;
      const htmlUrl = webUrl(gh, repo);
      return { id, fullName: fullName(repo), defaultBranch, path: git.path, cloneUrl: `${htmlUrl}.git`, htmlUrl };
    },
    issue: (repo: string, number: number): IssueView => viewIssue(gh, namedIssue(gh, repo, number)),
    /** Without pull requests. */
    issues: (repo?: string): IssueView[] => within(repo).flatMap((issue) => (issue.pull ? [] : [viewIssue(gh, issue)])),
    pulls: (repo?: string): PullView[] => within(repo).flatMap((issue) => (isPull(issue) ? [viewPull(gh, issue)] : [])),
    comments: (repo?: string, wanted?: number): CommentView[] =>
      within(repo)
        .filter(({ number }) => wanted === undefined || number === wanted)
        .flatMap(({ repo: home, number, comments }) =>
          comments.map((comment) => ({ repo: fullName(home), number, ...viewPost(comment) })),
        ),
    /** To one comment, inline comment or review. */
    reactions: (repo: string, subject: number): { author: string; content: string }[] =>
      within(repo)
        .flatMap(({ reactions }) => reactions.filter((each) => each.subject === subject))
        .map(({ author, content }) => ({ author: author.login, content })),

    labels: (repo: string): string[] => namedRepository(gh, repo).labels.map((label) => label.name),
    branchSha: (repo: string, branch: string): string | undefined =>
      namedRepository(gh, repo).refs.get(`refs/heads/${branch}`),
    lfsObject: (repo: string, oid: string): Buffer | undefined => namedRepository(gh, repo).lfs.read(oid),
    /** Earlier attempts included. */
    checks: (repo: string, sha?: string): CheckView[] =>
      namedRepository(gh, repo)
        .suites.filter((suite) => suite.sha === (sha ?? suite.sha))
        .flatMap(({ runs }) => runs.map(viewCheck))
        .sort((a, b) => a.id - b.id),
    reviews: (repo: string, number: number): ReviewView[] =>
      namedPull(repo, number).pull.reviews.map((review) => ({
        ...pick(review, ['state', 'sha']),
        ...viewPost(review),
      })),
    threads: (repo: string, number: number): ThreadView[] =>
      threadsOf(namedPull(repo, number)).map(({ id, root, comments }) => ({
        ...{ id, path: root.path, line: root.line, resolved: root.resolvedBy !== undefined },
        comments: comments.map(({ review, comment }) => viewPost({ ...comment, author: review.author })),
      })),
    /** The numbers of the pull requests that wait to merge into a branch, the default unless named. */
    mergeQueue(name: string, branch?: string): number[] {
      const repo = namedRepository(gh, name);
      return queueOf(repo, branch ?? repo.defaultBranch).map(({ number }) => number);
    },
  };
}
