import type { CheckApp } from '../model/check-types.ts';
import type { Hub } from '../model/hub.ts';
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

export function identity(prefix: string, id: number): { id: number; node_id: string } {
  return { id, node_id: `${prefix}_${id}` };
}

/** `{ name_url: base/name }` for each name. */
export function linksUnder(base: string, names: string): Json {
  return Object.fromEntries(names.split(' ').map((name) => [`${name}_url`, `${base}/${name}`]));
}

export function renderAccount(hub: Hub, account: Account): Json {
  const login = encodeURIComponent(account.login);
  const url = `${hub.api}/users/${login}`;
  return {
    login: account.login,
    ...identity('U', account.id),
    type: account.type,
    site_admin: false,
    gravatar_id: '',
    url,
    html_url: `${hub.web}/${login}`,
    ...linksUnder(url, 'avatar events followers following gists organizations received_events'),
    ...linksUnder(url, 'repos starred subscriptions'),
  };
}

export function renderProfile(hub: Hub, account: Account): Json {
  return {
    ...renderAccount(hub, account),
    ...{ name: null, bio: null, blog: null, company: null, email: null, hireable: null, location: null },
    ...{ followers: 0, following: 0, public_gists: 0, public_repos: 0 },
    created_at: timestamp(hub.startedAt),
    updated_at: timestamp(hub.startedAt),
  };
}

export function renderApp(hub: Hub, app: App | CheckApp): Json {
  return {
    ...identity('A', app.id),
    slug: app.slug,
    name: app.slug,
    description: null,
    owner: renderAccount(hub, ('owner' in app && app.owner) || app.bot),
    external_url: hub.web,
    html_url: `${hub.web}/apps/${app.slug}`,
    permissions: 'permissions' in app ? app.permissions : { checks: 'write' },
    events: 'events' in app ? app.events : [],
    created_at: timestamp(hub.startedAt),
    updated_at: timestamp(hub.startedAt),
  };
}

export function renderInstallation(hub: Hub, app: App, { id, owner, state, removed }: Installation): Json {
  const isSuspended = state === 'suspended';
  return {
    id,
    app_id: app.id,
    app_slug: app.slug,
    // GitHub's description asks for the fields of a user and of an enterprise at once.
    account: { ...renderProfile(hub, owner), name: owner.login, slug: owner.login },
    target_id: owner.id,
    target_type: owner.type,
    repository_selection: removed.size > 0 ? 'selected' : 'all',
    permissions: app.permissions,
    events: app.events,
    single_file_name: null,
    suspended_by: isSuspended ? renderAccount(hub, owner) : null,
    suspended_at: isSuspended ? timestamp(hub.startedAt) : null,
    access_tokens_url: `${hub.api}/app/installations/${id}/access_tokens`,
    repositories_url: `${hub.api}/installation/repositories`,
    html_url: `${hub.web}/settings/installations/${id}`,
    created_at: timestamp(hub.startedAt),
    updated_at: timestamp(hub.startedAt),
  };
}
