import { attempt } from 'es-toolkit';
import type { Incoming, Reply } from '../http/route.ts';
import { findRepository, type GitHub, pullsOf, sameName } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import { webUrl } from '../render/repository.ts';
import { accountPage, installationPage } from './accounts.ts';
import { checkRunPage, workflowPage } from './checks.ts';
import { commitPage, comparePage } from './commits.ts';
import { issuePage } from './issues.ts';
import { page, redirect } from './layout.ts';
import type { Place } from './parts.ts';
import { frontPage, repositoryPage } from './repositories.ts';

type Answer = Reply | undefined | Promise<Reply | undefined>;
/** A pattern of paths, and what answers with the pattern's groups. */
type Pages<Scope> = [RegExp, (scope: Scope, first: string, second: string) => Answer][];

/** By the path after `/OWNER/NAME`. What GitHub has on tabs is here on one page. */
const REPOSITORY_PAGES: Pages<Place> = [
  [/^$/, repositoryPage],
  [/^\/(issues|pulls|commits)$/, ({ gh, repo }, tab) => redirect(`${webUrl(gh, repo)}#${tab}`)],
  [/^\/(?:issues|pull)\/(\d+)(\.diff)?$/, (place, number, diff) => issuePage(place, Number(number), diff !== '')],
  [
    /^\/pull\/(\d+)\/(commits|checks|files)$/,
    ({ gh, repo }, number, tab) => redirect(`${webUrl(gh, repo)}/pull/${number}#${tab}`),
  ],
  [/^\/commit\/([\da-f]{7,40})(\.diff)?$/, (place, sha, diff) => commitPage(place, sha, diff !== '')],
  [/^\/compare\/(.+?)(\.diff)?$/, (place, range, diff) => comparePage(place, range, diff !== '')],
  [/^\/actions\/runs\/(\d+)$/, (place, id) => workflowPage(place, Number(id))],
  [/^\/(?:actions\/runs\/\d+\/job|runs)\/(\d+)$/, (place, id) => checkRunPage(place, Number(id))],
];

const PAGES: Pages<GitHub> = [
  [/^$/, frontPage],
  [/^\/([^/]+)$/, accountPage],
  [/^\/apps\/([^/]+)$/, (gh, slug) => accountPage(gh, `${slug}[bot]`)],
  [/^\/settings\/installations\/(\d+)$/, (gh, id) => installationPage(gh, Number(id))],
  [
    /^\/([^/]+\/[^/]+)(.*)$/,
    (gh, name, rest) => {
      const repo = findRepository(gh, name) ?? forkedRepository(gh, name);
      return repo && firstAnswer(REPOSITORY_PAGES, { gh, repo }, rest);
    },
  ],
];

/** A fork has an address, but its branches are in the repository that it was made from. */
function forkedRepository(gh: GitHub, name: string): Repository | undefined {
  return gh.repositories.find((repo) =>
    pullsOf(repo).some(({ pull }) => pull.fork && sameName(`${pull.fork.login}/${repo.name}`, name)),
  );
}

async function firstAnswer<Scope>(pages: Pages<Scope>, scope: Scope, path: string): Promise<Reply | undefined> {
  for (const [pattern, show] of pages) {
    const [whole, first = '', second = ''] = pattern.exec(path) ?? [];
    const reply = whole !== undefined && (await show(scope, first, second));
    if (reply) return reply;
  }
  return undefined;
}

/** The pages behind `html_url`, which need no token. */
export async function showPage(gh: GitHub, { url, headers }: Incoming): Promise<Reply | undefined> {
  const [, path] = attempt(() => decodeURIComponent(url.pathname).replace(/\/$/, ''));
  const reply = path === null || path.includes('\0') ? undefined : await firstAnswer(PAGES, gh, path);
  // Any caller but a browser gets the API's 404, which the contract counts as an unserved route.
  return reply ?? (headers.accept?.includes('text/html') ? page({ title: 'Not found', status: 404 }) : undefined);
}
