import { escape as escapeHtml } from 'es-toolkit';
import { found } from '../model/errors.ts';
import { readManifest, registerApp } from '../model/manifests.ts';
import { findAccount, type GitHub } from '../model/state.ts';
import type { Account } from '../model/types.ts';
import { html } from './pages.ts';
import type { Incoming, Reply } from './route.ts';

const REGISTER = /^(?:\/organizations\/([^/]+))?\/settings\/apps\/new$/;
const INSTALL = /^\/apps\/([^/]+)\/installations\/new$/;

/** The pages on which an App is registered from a manifest, and then installed. */
export function showAppPage(gh: GitHub, incoming: Incoming): Reply | undefined {
  const { method, url } = incoming;
  const registering = REGISTER.exec(url.pathname);
  if (registering && method === 'POST') return register(gh, ownerOf(gh, registering[1]), incoming);

  const [, slug] = INSTALL.exec(url.pathname) ?? [];
  if (!slug) return undefined;
  const app = found(gh.apps.find((each) => each.slug === slug));
  if (method === 'POST') app.installed = true;
  if (app.installed) return html(`${slug} is installed`, []);
  return html(`Install ${slug}`, [list(app.permissions), form(url, {}, 'Install')]);
}

/** Nobody signs in here, so the browser counts as the first user. */
function ownerOf(gh: GitHub, organization: string | undefined): Account {
  if (!organization) return found(gh.accounts.find(({ type }) => type === 'User'));
  const account = findAccount(gh, organization);
  return found(account?.type === 'Organization' ? account : undefined);
}

function register(gh: GitHub, owner: Account, { url, bytes }: Incoming): Reply {
  const fields = new URLSearchParams(bytes.toString());
  const text = fields.get('manifest') ?? '';
  const manifest = readManifest(text);
  if (!fields.has('confirmed')) {
    const button = form(url, { manifest: text, confirmed: 'yes' }, `Create GitHub App for ${owner.login}`);
    return html(`Register ${manifest.name}`, [list(manifest.default_permissions), button]);
  }
  const back = new URL(manifest.redirect_url);
  back.searchParams.set('code', registerApp(gh, owner, manifest));
  const state = url.searchParams.get('state');
  if (state) back.searchParams.set('state', state);
  return { status: 302, headers: { location: back.href } };
}

function list(permissions: Record<string, string | undefined>): string {
  const items = Object.entries(permissions).map(([name, level]) => `<li>${escapeHtml(`${name}: ${level}`)}`);
  return `<ul>${items.join('')}</ul>`;
}

function form(action: URL, fields: Record<string, string>, button: string): string {
  const inputs = Object.entries(fields).map(
    ([name, value]) => `<input type="hidden" name="${name}" value="${escapeHtml(value)}">`,
  );
  return `<form method="post" action="${escapeHtml(action.href)}">${inputs.join('')}<button>${escapeHtml(button)}</button></form>`;
}
