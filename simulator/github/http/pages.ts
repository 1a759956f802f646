import { randomUUID } from 'node:crypto';
import { escape as escapeHtml } from 'es-toolkit';
import { pullDiff } from '../git/comparison.ts';
import { diffText, readCommit } from '../git/history.ts';
import { found } from '../model/errors.ts';
import { readManifest, registerApp } from '../model/manifests.ts';
import { findAccount, findRepository, fullName, type GitHub, isPull } from '../model/state.ts';
import type { Account, Issue, Repository } from '../model/types.ts';
import { pageUrl } from '../render/issue.ts';
import type { Incoming, Reply } from './route.ts';

const PAGE = /^\/([^/]+\/[^/]+)(?:\/(?:issues|pull)\/(\d+)(\.diff)?|\/commit\/([\da-f]{7,40}))?\/?$/;

const STYLE = `
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color-scheme: light dark }
  section { border: 1px solid #8886; border-radius: 6px; margin: 1rem 0; padding: 0 1rem }
  h2 { font-size: 1rem } pre { white-space: pre-wrap; overflow-wrap: anywhere }
  ins { background: #2a42 } del { background: #e332 } ins, del { text-decoration: none }`;

function html(title: string, parts: string[], status = 200): Reply {
  const head = `<!doctype html><html lang="en"><meta charset="utf-8"><title>${escapeHtml(title)}</title><style>${STYLE}</style>`;
  return {
    status,
    raw: [head, '<p>Local GitHub</p>', `<h1>${escapeHtml(title)}</h1>`, ...parts].join('\n'),
    headers: {
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'",
    },
  };
}

function box(heading: string, markup: string, id = ''): string {
  return `<section${id && ` id="${id}"`}><h2>${escapeHtml(heading)}</h2><pre>${markup}</pre></section>`;
}

function diffBox(diff: string): string {
  const lines = diff.split('\n').map((line) => {
    const tag = { '+': 'ins', '-': 'del' }[line.charAt(0)];
    return tag ? `<${tag}>${escapeHtml(line)}</${tag}>` : escapeHtml(line);
  });
  return box('Changes', lines.join('\n'));
}

function stateOf(issue: Issue): string {
  return issue.pull?.merge ? 'merged' : issue.state;
}

async function issuePage(issue: Issue): Promise<Reply> {
  const branches = issue.pull ? [`${issue.pull.head} into ${issue.pull.base}`] : [];
  const facts = [fullName(issue.repo), stateOf(issue), ...branches, ...issue.labels.map((label) => label.name)];
  return html(`${issue.title} #${issue.number}`, [
    `<p>${escapeHtml(facts.join(' · '))}</p>`,
    box(issue.author.login, escapeHtml(issue.body ?? '')),
    ...issue.comments.map(({ id, author, body }) => box(author.login, escapeHtml(body), `issuecomment-${id}`)),
    ...(issue.pull?.reviews ?? []).map(({ id, author, state, body, comments }) => {
      const lines = [body, ...comments.map((inline) => `${inline.path}:${inline.originalLine} ${inline.body}`)];
      return box(`${author.login}: ${state}`, escapeHtml(lines.join('\n')), `pullrequestreview-${id}`);
    }),
    isPull(issue) ? diffBox(await pullDiff(issue)) : '',
  ]);
}

function repositoryPage(gh: GitHub, repo: Repository): Reply {
  const rows = [...repo.issues.values()].map(
    (issue) => `<li><a href="${pageUrl(gh, issue)}">#${issue.number} ${escapeHtml(issue.title)}</a> ${stateOf(issue)}`,
  );
  return html(fullName(repo), ['<ul>', ...rows, '</ul>']);
}

async function commitPage(repo: Repository, sha: string): Promise<Reply> {
  const { author, message, parents } = await readCommit(repo.git, sha);
  return html(sha, [box(author.name, escapeHtml(message)), diffBox(await diffText(repo.git, parents[0], sha))]);
}

/** The pages behind `html_url`. They need no token, and show all text as text. */
export async function showPage(gh: GitHub, { method, url }: Incoming): Promise<Reply | undefined> {
  const [, name = '', number, asDiff, commit] = PAGE.exec(url.pathname) ?? [];
  const repo = findRepository(gh, name);
  if (method !== 'GET' || !repo) return undefined;
  if (!number && !commit) return repositoryPage(gh, repo);
  const sha = commit && (await repo.git.resolve(commit));
  if (sha) return commitPage(repo, sha);
  const issue = repo.issues.get(Number(number));
  if (!issue) return html('Not found', [], 404);
  return asDiff && isPull(issue) ? { raw: await pullDiff(issue) } : issuePage(issue);
}

const LINK_LIFETIME_MS = 60_000;

/** An address that gives this text to anyone, for a minute. */
export function logLink(gh: GitHub, text: string): string {
  const path = `/job-log-${randomUUID()}.txt`;
  gh.logLinks.set(path, { text, expiresAtMs: Date.now() + LINK_LIFETIME_MS });
  return gh.web + path;
}

export function showLog(gh: GitHub, { method, url }: Incoming): Reply | undefined {
  const link = gh.logLinks.get(url.pathname);
  if (method !== 'GET' || !link) return undefined;
  return Date.now() < link.expiresAtMs ? { raw: link.text } : { status: 403, raw: 'This link has expired.' };
}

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
