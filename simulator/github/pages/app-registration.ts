import type { Incoming, Reply } from '../http/route.ts';
import { found } from '../model/errors.ts';
import { readManifest, registerApp } from '../model/manifests.ts';
import { findAccount, type GitHub } from '../model/state.ts';
import type { Account } from '../model/types.ts';
import { html, type Markup } from './html.ts';
import { page } from './layout.ts';
import { permissionList } from './parts.ts';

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
  if (app.installed) return page({ title: `${slug} is installed` });
  return formPage(`Install ${slug}`, permissionList(app.permissions), url, {}, 'Install');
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
    const asked = permissionList(manifest.default_permissions);
    const button = `Create GitHub App for ${owner.login}`;
    return formPage(`Register ${manifest.name}`, asked, url, { manifest: text, confirmed: 'yes' }, button);
  }
  const back = new URL(manifest.redirect_url);
  back.searchParams.set('code', registerApp(gh, owner, manifest));
  const state = url.searchParams.get('state');
  if (state) back.searchParams.set('state', state);
  return { status: 302, headers: { location: back.href } };
}

function formPage(title: string, content: Markup, action: URL, fields: Record<string, string>, button: string): Reply {
  const inputs = Object.entries(fields).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  const form = html`<form method="post" action="${action.href}">${inputs}<button>${button}</button></form>`;
  return page({ title, hasForm: true }, content, form);
}
