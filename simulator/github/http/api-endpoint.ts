import { attempt, mapValues } from 'es-toolkit';
import { z } from 'zod';
import { HttpError, moved } from '../model/errors.ts';
import { findRepository, fullName, type GitHub, sameName } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import { anonymous, authenticateApp, authenticateToken, canSee, requireAppPermission } from './caller.ts';
import type { Endpoint, Incoming, Resource, Route } from './route.ts';

export interface Match {
  route: Route;
  params: Record<string, string>;
}

function patternOf(template: string): RegExp {
  // Octokit leaves out the slash before an empty path.
  const source = template.replace('/{path}', '(?:/|$){path}').replace(/\{(\w+)\}/g, (_, name: string) => {
    if (/_(id|number)$/.test(name)) return `(?<${name}>\\d+)`;
    if (name === 'path') return '(?<path>.*)';
    return `(?<${name}>${['ref', 'branch', 'basehead'].includes(name) ? '.+' : '[^/]+'})`;
  });
  return new RegExp(`^${source}$`);
}

function decode(segment: string): string {
  try {
    const text = decodeURIComponent(segment);
    if (!text.includes('\0')) return text;
  } catch {}
  throw new HttpError(400, `Malformed path segment: ${segment}`);
}

export function createRouter(routes: Route[]): (method: string, path: string) => Match | undefined {
  // Longest first, since a ref may hold slashes: `commits/{ref}` would swallow `commits/{ref}/status`.
  const table = routes
    .toSorted((a, b) => b.name.length - a.name.length)
    .map((route) => ({ route, pattern: patternOf(route.name) }));
  return (method, path) => {
    for (const { route, pattern } of table) {
      const match = pattern.exec(`${method} ${path}`);
      if (match) return { route, params: mapValues({ ...match.groups }, decode) };
    }
    return undefined;
  };
}

const graphqlBody = z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() });

/** The path as github.com's description writes it: no Enterprise prefix, and a name in place of a repository's id. */
function plainPath(gh: GitHub, pathname: string): string {
  if (pathname === '/api/graphql') return '/graphql';
  return pathname.replace(/^\/api\/v3(?=\/(?!graphql))/, '').replace(/^\/repositories\/(\d+)/, (whole, id: string) => {
    const repo = gh.repositories.find((each) => each.id === Number(id));
    return repo ? `/repos/${fullName(repo)}` : whole;
  });
}

/** The repository that a query asks about, so that the log and the faults can tell. */
function queriedRepository(gh: GitHub, body: unknown): Repository | undefined {
  const { query = '', variables } = graphqlBody.safeParse(body).data ?? {};
  const argument = (name: string): unknown => {
    const [, variable, literal] =
      new RegExp(`repository\\s*\\([^)]*\\b${name}:\\s*(?:\\$(\\w+)|"([^"]*)")`).exec(query) ?? [];
    return variable ? variables?.[variable] : literal;
  };
  return findRepository(gh, `${argument('owner')}/${argument('name')}`);
}

function resourceOf(route: Route): Resource | undefined {
  if (route.asApp || route.name === 'GET /rate_limit') return undefined;
  return route.name === 'POST /graphql' ? 'graphql' : 'core';
}

/** A route that Issues and pull requests share needs the permission for the kind that it names. */
function scopesOf({ scopes = [] }: Route, repo: Repository | undefined, params: Match['params']): string[] {
  const issue = repo?.issues.get(Number(params.issue_number));
  return issue && scopes.length > 1 ? [issue.pull ? 'pull_requests' : 'issues'] : scopes;
}

export function apiEndpoint(
  root: GitHub,
  match: (method: string, path: string) => Match | undefined,
  { method, url, headers, bytes }: Incoming,
): Endpoint | undefined {
  const path = plainPath(root, url.pathname);
  const { route, params = {} } = match(method, path) ?? {};
  if (!route) return undefined;
  const gh = { ...root, api: url.pathname.startsWith('/api/') ? `${root.web}/api/v3` : root.web };
  const [malformed, body] = attempt((): unknown => (bytes.length > 0 ? JSON.parse(bytes.toString()) : undefined));
  const name = `${params.owner}/${params.repo}`;
  const repo = params.repo === undefined ? undefined : findRepository(gh, name);
  return {
    route: route.name,
    params,
    body: malformed ? bytes.toString() : body,
    repo: route.name === 'POST /graphql' ? queriedRepository(gh, body) : repo,
    resource: resourceOf(route),
    exclusive: true,
    authenticate: () =>
      route.anonymous ? anonymous() : (route.asApp ? authenticateApp : authenticateToken)(gh, headers.authorization),
    handle(caller) {
      if (malformed) throw new HttpError(400, 'Problems parsing JSON');
      const isPublicRead = repo?.private === false && method === 'GET' && !route.asApp;
      if (repo && !isPublicRead && !canSee(gh, caller, repo)) throw new HttpError(404, 'Not Found');
      if (repo && !sameName(fullName(repo), name) && !url.pathname.match(/^(\/api\/v3)?\/repositories\//)) {
        throw moved(method, gh.api + path.replace(/^\/repos\/[^/]+\/[^/]+/, `/repositories/${repo.id}`) + url.search);
      }
      if (repo?.settings.has_pull_requests === false && route.name.includes('/pulls'))
        throw new HttpError(404, 'Not Found');
      // A fine-grained token can always read what is public.
      if (caller.token || !isPublicRead)
        requireAppPermission(caller, scopesOf(route, repo, params), method === 'GET' ? 'read' : 'write');
      const query = Object.fromEntries(url.searchParams);
      return route.handle({ gh, caller, actor: caller.account, method, url, headers, params, query, body }, repo);
    },
  };
}
