// The small pieces that several pages show.
import { fullName, type GitHub } from '../model/state.ts';
import type { Account, Issue, Repository, Seconds } from '../model/types.ts';
import { timestamp } from '../render/account.ts';
import { pageUrl } from '../render/issue.ts';
import { webUrl } from '../render/repository.ts';
import { type Content, html, type Markup } from './html.ts';

/** The repository that a page is about. */
export interface Place {
  gh: GitHub;
  repo: Repository;
}

const TONES = {
  good: ['open', 'success', 'approved'],
  bad: ['closed', 'failure', 'error', 'timed out', 'startup failure', 'changes requested'],
  waiting: ['pending', 'queued', 'in progress', 'waiting', 'action required'],
  done: ['merged', 'completed'],
};

export function badge(state: string): Markup {
  const words = state.toLowerCase().replaceAll('_', ' ');
  const [tone = 'muted'] = Object.entries(TONES).find(([, states]) => states.includes(words)) ?? [];
  return html`<span class="state ${tone}">${words}</span>`;
}

export function stateBadge({ state, stateReason, pull }: Issue): Markup {
  if (!pull && state === 'closed') return badge(stateReason ?? 'completed');
  if (pull?.merge) return badge('merged');
  return badge(state === 'open' && pull?.draft ? 'draft' : state);
}

export function label({ name }: { name: string }): Markup {
  return html` <bdi class="label">${name}</bdi>`;
}

export function accountPath({ login }: Account): string {
  return `/${encodeURIComponent(login)}`;
}

export function accountLink(account: Account): Markup {
  return html`<a href="${accountPath(account)}"><b>${account.login}</b></a>`;
}

export function issueLink({ gh, repo }: Place, issue: Issue): Markup {
  const name = `${issue.repo === repo ? '' : fullName(issue.repo)}#${issue.number}`;
  return html`<a href="${pageUrl(gh, issue)}">${name} <bdi>${issue.title}</bdi></a> ${stateBadge(issue)}`;
}

export function commitUrl({ gh, repo }: Place, sha: string): string {
  return `${webUrl(gh, repo)}/commit/${sha}`;
}

export function commitLink(place: Place, sha: string): Markup {
  return html`<a href="${commitUrl(place, sha)}"><code>${sha.slice(0, 7)}</code></a>`;
}

export function time(at: Seconds): Markup {
  const exact = timestamp(at);
  return html`<time datetime="${exact}">${exact.replace('T', ' ').replace(/:\d\dZ$/, ' UTC')}</time>`;
}

export function section(id: string, heading: string, content: Content): Markup {
  return html`<section id="${id}" aria-label="${heading}"><h2>${heading}</h2>${content}</section>`;
}

export function rows(items: Content[]): Markup {
  if (items.length === 0) return html`<p class="muted">None.</p>`;
  return html`<ul class="rows">${items.map((item) => html`<li>${item}</li>`)}</ul>`;
}

export function box(header: Content, content: Content, id?: string): Markup {
  return html`<article class="box"${id && html` id="${id}"`}><header>${header}</header>${content}</article>`;
}

export function permissionList(permissions: Record<string, string | undefined>): Markup {
  const levels = Object.entries(permissions).map(([name, level]) => `${name}: ${level}`);
  return section('permissions', 'Permissions', rows(levels));
}
