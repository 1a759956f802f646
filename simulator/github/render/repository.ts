import { fullName, type Hub, reaches } from '../model/hub.ts';
import type { Permission, Repository } from '../model/types.ts';
import { identity, type Json, linksUnder, renderAccount, timestamp } from './account.ts';

const LINKS = [
  'archive assignees blobs branches collaborators comments commits compare contents contributors deployments',
  'downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys labels',
  'languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags',
  'teams trees',
].join(' ');

export function apiUrl(hub: Hub, repo: Repository): string {
  return `${hub.api}/repos/${fullName(repo)}`;
}

export function webUrl(hub: Hub, repo: Repository): string {
  return `${hub.web}/${fullName(repo)}`;
}

export function renderRepository(hub: Hub, repo: Repository): Json {
  const page = webUrl(hub, repo);
  const open = [...repo.issues.values()].filter((issue) => issue.state === 'open').length;
  return {
    ...identity('R', repo.id),
    name: repo.name,
    full_name: fullName(repo),
    owner: renderAccount(hub, repo.owner),
    default_branch: repo.defaultBranch,
    url: apiUrl(hub, repo),
    html_url: page,
    ...{ clone_url: `${page}.git`, git_url: `${page}.git`, ssh_url: `${page}.git`, svn_url: page },
    ...linksUnder(apiUrl(hub, repo), LINKS),
    ...{ private: repo.private ?? false, visibility: repo.private ? 'private' : 'public' },
    ...{ fork: false, archived: repo.archived ?? false, disabled: false },
    ...repo.settings,
    ...{ has_issues: true, has_projects: false, has_wiki: false, has_pages: false },
    ...{ has_discussions: false, has_downloads: false },
    ...{ description: null, homepage: null, language: null, license: null, mirror_url: null, topics: [] },
    ...{ size: 0, forks: 0, forks_count: 0, network_count: 0, stargazers_count: 0 },
    ...{ watchers: 0, watchers_count: 0, subscribers_count: 0, open_issues: open, open_issues_count: open },
    created_at: timestamp(repo.createdAt),
    updated_at: timestamp(repo.createdAt),
    pushed_at: timestamp(repo.pushedAt),
  };
}

export function renderPermissions(held: Permission): Json {
  return {
    admin: reaches(held, 'admin'),
    maintain: reaches(held, 'maintain'),
    push: reaches(held, 'write'),
    triage: reaches(held, 'triage'),
    pull: reaches(held, 'read'),
  };
}

export function renderOrganization(hub: Hub, { owner }: Repository): Json {
  const url = `${hub.api}/orgs/${owner.login}`;
  return {
    login: owner.login,
    ...identity('O', owner.id),
    description: null,
    url,
    ...linksUnder(url, 'repos events hooks issues members public_members avatar'),
  };
}
