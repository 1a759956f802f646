import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';
import { found, HttpError, invalid, moved } from '../model/errors.ts';
import { type GitHub, isPull } from '../model/state.ts';
import type { Account, Issue, Permission, Pull, Repository } from '../model/types.ts';
import { issueUrl } from '../render/issue.ts';
import { type Caller, requireAccess } from './caller.ts';

export interface Reply {
  /** 200 by default. */
  status?: number;
  headers?: Record<string, string>;
  json?: unknown;
  /** Sent as it is, in place of JSON. */
  raw?: Buffer | string;
}

export interface Call<Query = unknown, Body = unknown> extends Omit<Incoming, 'bytes'> {
  gh: GitHub;
  caller: Caller;
  actor: Account;
  params: Record<string, string>;
  query: Query;
  body: Body;
}

export interface RepoCall<Query = unknown, Body = unknown> extends Call<Query, Body> {
  repo: Repository;
}

export interface Route {
  /** As GitHub's description writes it: `POST /repos/{owner}/{repo}/pulls`. */
  name: string;
  /** Takes an App's JSON Web Token, and no other. */
  asApp?: boolean;
  /** Takes no token at all. */
  anonymous?: boolean;
  /** The App permissions, any one of which opens this route to an installation token. */
  scopes?: string[];
  handle(call: Call, repo: Repository | undefined): Reply | Promise<Reply>;
}

interface Spec<Query, Body> {
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  asApp?: boolean;
}

type Handler<C> = (call: C) => Reply | Promise<Reply>;

const NOTHING = z.strictObject({});

function parse<T>(schema: z.ZodType<T> | undefined, input: unknown): T {
  const result = (schema ?? NOTHING).safeParse(input ?? {});
  if (result.success) return result.data as T;
  const errors = result.error.issues.map(({ path, message }) => ({ field: path.join('.'), message }));
  throw invalid(...errors.map((error) => ({ ...error, code: 'invalid' as const })));
}

/** A route takes no query and no body unless its spec says so. */
export function route<Query, Body>(name: string, spec: Spec<Query, Body>, handler: Handler<Call<Query, Body>>): Route {
  return {
    name,
    asApp: spec.asApp,
    handle: (call) => handler({ ...call, query: parse(spec.query, call.query), body: parse(spec.body, call.body) }),
  };
}

/** The path is relative to the repository: `GET /pulls` is the route `GET /repos/{owner}/{repo}/pulls`. */
export function repoRoute<Query, Body>(
  relative: string,
  spec: Spec<Query, Body> & { needs?: Permission },
  handler: Handler<RepoCall<Query, Body>>,
): Route {
  return {
    name: relative.replace(' ', ' /repos/{owner}/{repo}').replace(/\/$/, ''),
    asApp: spec.asApp,
    handle(call, target) {
      const repo = found(target);
      requireAccess(call.caller, repo, spec.needs ?? 'none');
      return handler({ ...call, repo, query: parse(spec.query, call.query), body: parse(spec.body, call.body) });
    },
  };
}

export function scoped(scopes: string[], routes: Route[]): Route[] {
  return routes.map((each) => ({ ...each, scopes }));
}

export function issueOf({ gh, repo, params, method, url }: RepoCall): Issue {
  const number = Number(params.issue_number);
  const successor = repo.removedIssues.get(number);
  if (successor === 'deleted') throw new HttpError(410, 'This issue was deleted');
  if (successor)
    throw moved(method, issueUrl(gh, successor) + url.pathname.replace(/^.*\/issues\/\d+/, '') + url.search);
  return found(repo.issues.get(number));
}

export function pullOf({ repo, params }: RepoCall): Pull {
  const issue = repo.issues.get(Number(params.pull_number));
  return found(issue && isPull(issue) ? issue : undefined);
}

/** Authors may change their own text; anyone else needs this much access. */
export function requireAuthorOr({ caller, repo }: RepoCall, author: Account, needed: Permission): void {
  if (caller.account !== author) requireAccess(caller, repo, needed);
}

export type Resource = 'core' | 'graphql';

export interface Incoming {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
}

/** A request that has been recognised, by the API or by git, and not yet handled. */
export interface Endpoint {
  route: string;
  params: Record<string, string>;
  body?: unknown;
  repo?: Repository;
  /** The quota it draws on, if any. */
  resource?: Resource;
  /** Whether it runs alone. Only git's reads and the Git LFS API do not. */
  exclusive: boolean;
  authenticate(): Caller;
  handle(caller: Caller): Reply | Promise<Reply>;
}

export const pageQuery = z.strictObject({
  page: z.coerce.number().int().min(1).default(1),
  // GitHub quietly gives 100 to a caller who asks for more.
  per_page: z.coerce
    .number()
    .int()
    .min(1)
    .default(30)
    .transform((size) => Math.min(size, 100)),
});

export type PageQuery = z.infer<typeof pageQuery>;

/** The requested page of a list, with a `Link` header to its neighbours. */
export function page<T, Rendered>(
  { url, query }: Call<PageQuery>,
  items: T[],
  render: (item: T) => Rendered,
): Reply & { json: Rendered[] } {
  const { page: current, per_page: size } = query;
  const last = Math.max(1, Math.ceil(items.length / size));
  const neighbours = {
    ...(current < last && { next: current + 1, last }),
    ...(current > 1 && { prev: current - 1, first: 1 }),
  };
  const links = Object.entries(neighbours).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set('page', String(number));
    return `<${target}>; rel="${relation}"`;
  });
  return {
    json: items.slice((current - 1) * size, current * size).map((item) => render(item)),
    headers: links.length > 0 ? { link: links.join(', ') } : {},
  };
}
