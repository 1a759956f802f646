import { allIssues, type GitHub, permissionOf } from '../model/state.ts';
import type { Account, Comment, Issue, IssueEvent, Label, Repository } from '../model/types.ts';
import { identity, type Json, lifetime, linksUnder, renderAccount, renderApp, timestamp } from './account.ts';
import { apiUrl, webUrl } from './repository.ts';

export function issueUrl(gh: GitHub, issue: Issue): string {
  return `${apiUrl(gh, issue.repo)}/issues/${issue.number}`;
}

export function pageUrl(gh: GitHub, issue: Issue): string {
  return `${webUrl(gh, issue.repo)}/${issue.pull ? 'pull' : 'issues'}/${issue.number}`;
}

export function authorship(gh: GitHub, repo: Repository, author: Account): Json {
  const role = permissionOf(repo, author) === 'none' ? 'NONE' : 'COLLABORATOR';
  return { user: renderAccount(gh, author), author_association: author === repo.owner ? 'OWNER' : role };
}

export function blockedIssues(gh: GitHub, blocker: Issue): Issue[] {
  return allIssues(gh).filter((issue) => issue.blockedBy.includes(blocker));
}

export function renderLabel(gh: GitHub, repo: Repository, label: Label): Json {
  return {
    ...label,
    ...identity('LA', label.id),
    description: label.description ?? '',
    url: `${apiUrl(gh, repo)}/labels/${encodeURIComponent(label.name)}`,
    ...{ default: false, archived_at: null, archived_by: null },
  };
}

/** The fields that an Issue and a pull request have in common. */
export function renderConversation(gh: GitHub, issue: Issue): Json {
  return {
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    ...authorship(gh, issue.repo, issue.author),
    labels: issue.labels.map((label) => renderLabel(gh, issue.repo, label)),
    html_url: pageUrl(gh, issue),
    ...{ locked: false, active_lock_reason: null, assignee: null, assignees: [], milestone: null },
    ...lifetime(issue.createdAt, issue.updatedAt),
    closed_at: issue.closed ? timestamp(issue.closed.at) : null,
  };
}

export function renderIssue(gh: GitHub, issue: Issue): Json {
  const url = issueUrl(gh, issue);
  return {
    ...identity('I', issue.id),
    ...renderConversation(gh, issue),
    url,
    repository_url: apiUrl(gh, issue.repo),
    ...linksUnder(url, 'comments events labels'),
    state_reason: issue.stateReason,
    closed_by: issue.closed ? renderAccount(gh, issue.closed.by) : null,
    comments: issue.comments.length,
    reactions: noReactions(url),
    ...(issue.pull ? pullMarker(gh, issue) : dependencySummary(gh, issue)),
  };
}

function pullMarker(gh: GitHub, issue: Issue): Json {
  const page = pageUrl(gh, issue);
  const merge = issue.pull?.merge;
  return {
    draft: issue.pull?.draft,
    pull_request: {
      url: `${apiUrl(gh, issue.repo)}/pulls/${issue.number}`,
      ...{ html_url: page, diff_url: `${page}.diff`, patch_url: `${page}.patch` },
      merged_at: merge ? timestamp(merge.at) : null,
    },
  };
}

function dependencySummary(gh: GitHub, issue: Issue): Json {
  const blocking = blockedIssues(gh, issue);
  const open = (issues: Issue[]): number => issues.filter(({ state }) => state === 'open').length;
  return {
    issue_dependencies_summary: {
      blocked_by: open(issue.blockedBy),
      blocking: open(blocking),
      total_blocked_by: issue.blockedBy.length,
      total_blocking: blocking.length,
    },
  };
}

export function noReactions(url: string): Json {
  const kinds = ['total_count', '+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'eyes', 'rocket'];
  return { url: `${url}/reactions`, ...Object.fromEntries(kinds.map((kind) => [kind, 0])) };
}

function viaApp(gh: GitHub, actor: Account): Json {
  const app = gh.apps.find(({ bot }) => bot === actor);
  return { performed_via_github_app: app ? renderApp(gh, app) : null };
}

export function renderComment(gh: GitHub, issue: Issue, comment: Comment): Json {
  const url = `${apiUrl(gh, issue.repo)}/issues/comments/${comment.id}`;
  return {
    ...identity('IC', comment.id),
    body: comment.body,
    ...authorship(gh, issue.repo, comment.author),
    ...viaApp(gh, comment.author),
    url,
    html_url: `${pageUrl(gh, issue)}#issuecomment-${comment.id}`,
    issue_url: issueUrl(gh, issue),
    reactions: noReactions(url),
    ...lifetime(comment.createdAt, comment.updatedAt),
  };
}

export function renderEvent(gh: GitHub, repo: Repository, { id, event, actor, at, commit, ...rest }: IssueEvent): Json {
  return {
    ...identity('E', id),
    event,
    ...rest,
    actor: renderAccount(gh, actor),
    ...viaApp(gh, actor),
    url: `${apiUrl(gh, repo)}/issues/events/${id}`,
    commit_id: commit ?? null,
    commit_url: commit ? `${apiUrl(gh, repo)}/commits/${commit}` : null,
    created_at: timestamp(at),
  };
}
