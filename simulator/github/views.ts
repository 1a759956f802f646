import { findAccount, findRepository, fullName, type GitHub, isPull } from './model/state.ts';
import type { Account, Issue, Pull, Repository } from './model/types.ts';
import { pageUrl } from './render/issue.ts';
import { webUrl } from './render/repository.ts';

export interface IssueView {
  repo: string;
  number: number;
  id: number;
  title: string;
  body: string;
  state: 'open' | 'closed';
  author: string;
  labels: string[];
  htmlUrl: string;
}

export interface PullView extends IssueView {
  head: string;
  headSha: string;
  base: string;
  draft: boolean;
  merged: boolean;
  mergeCommitSha: string | undefined;
}

export interface CommentView {
  repo: string;
  number: number;
  id: number;
  author: string;
  body: string;
}

export interface RepositoryView {
  id: number;
  fullName: string;
  defaultBranch: string;
  /** The bare repository, to read. Write to it over HTTP, or the server will not notice. */
  path: string;
  cloneUrl: string;
  htmlUrl: string;
}

/** Copies of the present state. Reading them makes no request. With no repository named, they cover all. */
export interface Views {
  repository(repo: string): RepositoryView;
  issue(repo: string, number: number): IssueView;
  /** Without pull requests. */
  issues(repo?: string): IssueView[];
  pulls(repo?: string): PullView[];
  comments(repo?: string, number?: number): CommentView[];
  labels(repo: string): string[];
  branchSha(repo: string, branch: string): string | undefined;
  lfsObject(repo: string, oid: string): Buffer | undefined;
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

function viewPull(gh: GitHub, issue: Pull): PullView {
  const { id, head, headSha, base, draft, merge } = issue.pull;
  return { ...viewIssue(gh, issue), id, head, headSha, base, draft, merged: !!merge, mergeCommitSha: merge?.sha };
}

export function createViews(gh: GitHub): Views {
  const within = (repo?: string): Issue[] =>
    (repo ? [namedRepository(gh, repo)] : gh.repositories).flatMap(({ issues }) => [...issues.values()]);
  return {
    repository(name) {
      const repo = namedRepository(gh, name);
      const { id, defaultBranch, git } = repo;
      const htmlUrl = webUrl(gh, repo);
      return { id, fullName: fullName(repo), defaultBranch, path: git.path, cloneUrl: `${htmlUrl}.git`, htmlUrl };
    },
    issue: (repo, number) => viewIssue(gh, namedIssue(gh, repo, number)),
    issues: (repo) => within(repo).flatMap((issue) => (issue.pull ? [] : [viewIssue(gh, issue)])),
    pulls: (repo) => within(repo).flatMap((issue) => (isPull(issue) ? [viewPull(gh, issue)] : [])),
    comments: (repo, wanted) =>
      within(repo)
        .filter(({ number }) => wanted === undefined || number === wanted)
        .flatMap(({ repo: home, number, comments }) =>
          comments.map(({ id, author, body }) => ({ repo: fullName(home), number, id, author: author.login, body })),
        ),
    labels: (repo) => namedRepository(gh, repo).labels.map((label) => label.name),
    branchSha: (repo, branch) => namedRepository(gh, repo).refs.get(`refs/heads/${branch}`),
    lfsObject: (repo, oid) => namedRepository(gh, repo).lfs.read(oid),
  };
}
