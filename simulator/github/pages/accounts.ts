import type { Reply } from '../http/route.ts';
import { findAccount, type GitHub, installationOn, sameName } from '../model/state.ts';
import { COPILOT } from '../render/account.ts';
import { html } from './html.ts';
import { page } from './layout.ts';
import { accountLink, permissionList, section } from './parts.ts';
import { repositoryList } from './repositories.ts';

export function accountPage(gh: GitHub, login: string): Reply | undefined {
  const account = findAccount(gh, sameName(login, COPILOT.inline) ? COPILOT.login : login) ?? findAccount(gh, login);
  if (!account) return undefined;
  const app = gh.apps.find(({ bot }) => bot === account);
  const owned = gh.repositories.filter(({ owner }) => owner === account);
  return page(
    { title: account.login },
    html`<p class="muted">${account.type}</p>`,
    app && permissionList(app.permissions),
    owned.length > 0 && section('repositories', 'Repositories', repositoryList(owned)),
  );
}

export function installationPage(gh: GitHub, id: number): Reply | undefined {
  const all = gh.apps.flatMap((app) => [...app.installations.values()].map((installation) => ({ app, installation })));
  const { app, installation } = all.find((each) => each.installation.id === id) ?? {};
  if (!app || !installation) return undefined;
  const included = gh.repositories.filter((repo) => installationOn(gh, app, repo) === installation);
  return page(
    { title: `${app.slug} on ${installation.owner.login}` },
    html`<p>It acts as ${accountLink(app.bot)}. This installation is ${installation.state}.</p>`,
    permissionList(app.permissions),
    section('repositories', 'Repositories', repositoryList(included)),
  );
}
