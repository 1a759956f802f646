import type { CheckApp } from '../model/check-types.ts';
import type { GitHub } from '../model/state.ts';
import type { Account, App, Installation, Seconds } from '../model/types.ts';

export type Json = Record<string, unknown>;

export const APP_PERMISSIONS: Readonly<Record<string, string>> = {
  contents: 'write',
  issues: 'write',
  pull_requests: 'write',
  statuses: 'write',
  metadata: 'read',
  checks: 'read',
  actions: 'read',
};

export function timestamp(at: Seconds): string {
  return new Date(at * 1000).toISOString().replace('.000', '');
}

export function lifetime(created: Seconds, updated = created): Json {
  return { created_at: timestamp(created), updated_at: timestamp(updated) };
}

export function identity(prefix: string, id: number): { id: number; node_id: string } {
  return { id, node_id: `${prefix}_${id}` };
}

/** `{ name_url: base/name }` for each name. */
export function linksUnder(base: string, names: string): Json {
  return Object.fromEntries(names.split(' ').map((name) => [`${name}_url`, `${base}/${name}`]));
}

export function renderAccount(gh: GitHub, account: Account): Json {
  const login = encodeURIComponent(account.login);
  const url = `${gh.api}/users/${login}`;
  return {
    login: account.login,
    ...identity('U', account.id),
    type: account.type,
    site_admin: false,
    gravatar_id: '',
    url,
    html_url: `${gh.web}/${login}`,
    ...linksUnder(url, 'avatar events followers following gists organizations received_events'),
    ...linksUnder(url, 'repos starred subscriptions'),
  };
}

/** Copilot has another login on its inline comments than on the review that holds them. */
export const COPILOT = { login: 'copilot-pull-request-reviewer[bot]', inline: 'Copilot' };

export function renderInlineAuthor(gh: GitHub, account: Account): Json {
  return renderAccount(gh, account.login === COPILOT.login ? { ...account, login: COPILOT.inline } : account);
}

export function renderProfile(gh: GitHub, account: Account): Json {
  return {
    ...renderAccount(gh, account),
    ...{ name: null, bio: null, blog: null, company: null, email: null, hireable: null, location: null },
    ...{ followers: 0, following: 0, public_gists: 0, public_repos: 0 },
    ...lifetime(gh.startedAt),
  };
}

export function renderApp(gh: GitHub, app: App | CheckApp): Json {
  return {
    ...identity('A', app.id),
    slug: app.slug,
    name: app.slug,
    description: null,
    owner: renderAccount(gh, ('owner' in app && app.owner) || app.bot),
    external_url: gh.web,
    html_url: `${gh.web}/apps/${app.slug}`,
    permissions: 'permissions' in app ? app.permissions : { checks: 'write' },
    events: 'events' in app ? app.events : [],
    ...lifetime(gh.startedAt),
  };
}

export function renderInstallation(gh: GitHub, app: App, { id, owner, state, removed }: Installation): Json {
  const isSuspended = state === 'suspended';
  return {
    id,
    app_id: app.id,
    app_slug: app.slug,
    // GitHub's description asks for the fields of a user and of an enterprise at once.
    account: { ...renderProfile(gh, owner), name: owner.login, slug: owner.login },
    target_id: owner.id,
    target_type: owner.type,
    repository_selection: removed.size > 0 ? 'selected' : 'all',
    permissions: app.permissions,
    events: app.events,
    single_file_name: null,
    suspended_by: isSuspended ? renderAccount(gh, owner) : null,
    suspended_at: isSuspended ? timestamp(gh.startedAt) : null,
    access_tokens_url: `${gh.api}/app/installations/${id}/access_tokens`,
    repositories_url: `${gh.api}/installation/repositories`,
    html_url: `${gh.web}/settings/installations/${id}`,
    ...lifetime(gh.startedAt),
  };
}
