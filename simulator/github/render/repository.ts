import { fullName, type GitHub, isAtLeast } from '../model/state.ts';
import type { Permission, Repository } from '../model/types.ts';
import { identity, type Json, lifetime, linksUnder, renderAccount, timestamp } from './account.ts';

const LINKS = [
  'archive assignees blobs branches collaborators comments commits compare contents contributors deployments',
  'downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels',
  'languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags',
  'teams trees',
].join(' ');

export function apiUrl(gh: GitHub, repo: Repository): string {
  return `${gh.api}/repos/${fullName(repo)}`;
}

export function webUrl(gh: GitHub, repo: Repository): string {
  return `${gh.web}/${fullName(repo)}`;
}

export function renderRepository(gh: GitHub, repo: Repository): Json {
  const page = webUrl(gh, repo);
  const open = [...repo.issues.values()].filter((issue) => issue.state === 'open').length;
  return {
    ...identity('R', repo.id),
    name: repo.name,
    full_name: fullName(repo),
    owner: renderAccount(gh, repo.owner),
    default_branch: repo.defaultBranch,
    url: apiUrl(gh, repo),
    html_url: page,
    ...{ clone_url: `${page}.git`, git_url: `${page}.git`, ssh_url: `${page}.git`, svn_url: page },
    ...linksUnder(apiUrl(gh, repo), LINKS),
    ...{ private: repo.private ?? false, visibility: repo.private ? 'private' : 'public' },
    ...{ fork: false, archived: repo.archived ?? false, disabled: false },
    ...repo.settings,
    ...{ has_issues: true, has_projects: false, has_wiki: false, has_pages: false },
    ...{ has_discussions: false, has_downloads: false },
    ...{ description: null, homepage: null, language: null, license: null, mirror_url: null, topics: [] },
    ...{ size: 0, forks: 0, forks_count: 0, network_count: 0, stargazers_count: 0 },
    ...{ watchers: 0, watchers_count: 0, subscribers_count: 0, open_issues: open, open_issues_count: open },
    ...lifetime(repo.createdAt),
    pushed_at: timestamp(repo.pushedAt),
  };
}

export function renderPermissions(held: Permission): Json {
  return {
    admin: isAtLeast(held, 'admin'),
    maintain: isAtLeast(held, 'maintain'),
    push: isAtLeast(held, 'write'),
    triage: isAtLeast(held, 'triage'),
    pull: isAtLeast(held, 'read'),
  };
}

export function renderOrganization(gh: GitHub, { owner }: Repository): Json {
  const url = `${gh.api}/orgs/${owner.login}`;
  return {
    login: owner.login,
    ...identity('O', owner.id),
    description: null,
    url,
    ...linksUnder(url, 'repos events hooks issues members public_members avatar'),
  };
}
