import { z } from 'zod';
import type { GitHubCredentials } from '../../config/secrets.ts';
import type { Redactor } from '../../core/redactor.ts';
import { unguarded } from '../outages/remote-call.ts';
import type { Store } from '../store/store.ts';
import { createAuth } from './auth.ts';
import { GraphqlRefusal, isServerFault } from './errors.ts';
import { readWithdrawal } from './installation.ts';
import { type Page, PageCache } from './page-cache.ts';
import { Quota } from './quota.ts';
import { type Caller, type Connection, type Reply, send, withinQuota } from './sender.ts';
import { createOctokit, ownerAndRepo, parseReply } from './transport.ts';

const PAGE_SIZE = 100;
const GRAPHQL_LIMITS = ['RATE_LIMITED', 'RATE_LIMIT'];

type Params = Record<string, unknown>;

export type IsEnough<Value> = (known: Value) => boolean;

export interface GitHubOptions {
  apiUrl: string;
  credentials: GitHubCredentials;
  redactor: Redactor;
  store: Store;
  onLimit(message: string): void;
}

export type GitHub = (repo: string, caller: Caller) => RepoApi;

export function createGitHub({ apiUrl, credentials, redactor, store, onLimit }: GitHubOptions): GitHub {
  const octokit = createOctokit(apiUrl);
  const shared: Connection = {
    octokit,
    auth: createAuth(octokit, credentials, redactor),
    quota: new Quota(store, onLimit),
    pages: new PageCache(),
  };
  return (repo, caller) => new RepoApi(shared, repo, caller);
}

const graphqlReply = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional(),
});

/** One repository's API. Paths are relative to `/repos/OWNER/NAME`, and reads are conditional. Nothing is retried. */
export class RepoApi {
  readonly name: string;
  readonly #shared: Connection;
  readonly #caller: Caller;

  constructor(shared: Connection, name: string, caller: Caller) {
    this.name = name;
    this.#shared = shared;
    this.#caller = caller;
  }

  /** The same caller's view of another repository, or of this one under a new name. */
  at(name: string): RepoApi {
    return new RepoApi(this.#shared, name, this.#caller);
  }

  login(): Promise<string> {
    return withinQuota(this.#shared, () => this.#shared.auth.login());
  }

  /** A name and an address by which GitHub credits a commit to Control's account. */
  async author(): Promise<{ name: string; email: string }> {
    const { id, login, name } = await withinQuota(this.#shared, () => this.#shared.auth.account(this.name));
    const { hostname, pathname } = new URL(this.#shared.octokit.request.endpoint.DEFAULTS.baseUrl);
    const site = pathname.startsWith('/api/') ? hostname : (/^api\.(.+)/.exec(hostname)?.[1] ?? 'github.com');
    // Git drops these from a name, and a sign-off must match it.
    const cleaned = name?.replace(/[<>\n]/g, '').replace(/^[\s.,:;"'\\]+|[\s.,:;"'\\]+$/g, '');
    return { name: cleaned || login, email: `${id}+${login}@users.noreply.${site}` };
  }

  async token(): Promise<string> {
    return (await withinQuota(this.#shared, () => this.#shared.auth.access(this.name))).token;
  }

  /** Why the App has no access to the repository. Undefined if it has, and for a token. */
  async withdrawal(): Promise<string | undefined> {
    const { auth } = this.#shared;
    if (!auth.isApp) return undefined;
    const { signal, guard = unguarded } = this.#caller;
    const { name: repo } = this;
    const run = (stop?: AbortSignal): Promise<string | undefined> =>
      withinQuota(this.#shared, () => readWithdrawal(auth, repo, stop));
    return guard({ repo, route: 'read installation', target: repo, signal, run, probe: run, isFault: isServerFault });
  }

  /** `schema` must be a constant: it is part of the cache's key. `isEnough` may accept an answer of the last minute. */
  async get<Value>(path: string, params: Params, schema: z.ZodType<Value>, isEnough?: IsEnough<Value>): Promise<Value> {
    const accepts = isEnough && ((json: string): boolean => isEnough(JSON.parse(json) as Value));
    return JSON.parse((await this.#page(this.#url(path, params), schema, accepts)).json) as Value;
  }

  /** With `body_html`. Never from the cache, as the signed addresses in it expire. */
  async getRendered<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    const route = `GET ${this.#url(path, {})}`;
    return parseReply(
      schema,
      (await this.#send(route, {}, false, { accept: 'application/vnd.github.full+json' })).data,
      route,
    );
  }

  /** Every page, or those up to the first item for which `enough` is true. */
  async list<Item>(
    path: string,
    params: Params,
    schema: z.ZodType<Item[]>,
    enough?: (item: Item) => boolean,
  ): Promise<Item[]> {
    const items: Item[] = [];
    let url: string | undefined = this.#url(path, { ...params, per_page: PAGE_SIZE });
    for (let number = 1; url; number++) {
      const page: Page & { cached: boolean } = await this.#page(url, schema);
      const found = JSON.parse(page.json) as Item[];
      items.push(...found);
      if (enough && found.some(enough)) break;
      // A full last page keeps its ETag when a page is added behind it.
      const mayHaveGrown: boolean = page.cached && found.length === PAGE_SIZE;
      url =
        page.next ?? (mayHaveGrown ? this.#url(path, { ...params, per_page: PAGE_SIZE, page: number + 1 }) : undefined);
    }
    return items;
  }

  async write<Value>(method: string, path: string, params: Params, schema: z.ZodType<Value>): Promise<Value> {
    const route = `${method} /repos/{owner}/{repo}${path}`;
    return parseReply(schema, (await this.#send(route, { ...params, ...ownerAndRepo(this.name) }, true)).data, route);
  }

  /** Where a download is. The address works for a minute, and needs no token. */
  async locate(path: string, params: Params): Promise<string | undefined> {
    const { headers } = await this.#send(`GET ${this.#url(path, params)}`, { request: { redirect: 'manual' } }, false);
    return headers.location;
  }

  /** The query gets `$owner` and `$repo` beside `variables`. */
  query<Value>(query: string, variables: Params, schema: z.ZodType<Value>): Promise<Value> {
    return this.#graphql(query, { ...variables, ...ownerAndRepo(this.name) }, schema, false);
  }

  async mutate(mutation: string, variables: Params): Promise<void> {
    await this.#graphql(mutation, variables, z.unknown(), true);
  }

  async #graphql<Value>(query: string, variables: Params, schema: z.ZodType<Value>, write: boolean): Promise<Value> {
    const baseUrl = this.#shared.octokit.request.endpoint.DEFAULTS.baseUrl.replace(/\/api\/v3$/, '/api');
    const { data: body, headers, quota } = await this.#send('POST /graphql', { baseUrl, query, variables }, write);
    const { data, errors = [] } = parseReply(graphqlReply, body, 'POST /graphql');
    if (errors.some(({ type = '' }) => GRAPHQL_LIMITS.includes(type)))
      throw await this.#shared.quota.noteLimit(quota, headers);
    if (errors.length > 0)
      throw new GraphqlRefusal(`GitHub refused a GraphQL call: ${errors.map(({ message }) => message).join(' ')}`);
    return parseReply(schema, data, 'POST /graphql');
  }

  #url(path: string, params: Params): string {
    const route = `GET /repos/{owner}/{repo}${path}`;
    return this.#shared.octokit.request.endpoint(route, { ...params, ...ownerAndRepo(this.name) }).url;
  }

  #page(url: string, schema: z.ZodType, isEnough?: IsEnough<string>): Promise<Page & { cached: boolean }> {
    return this.#shared.pages.read(
      url,
      schema,
      (conditions) => this.#send(`GET ${url}`, {}, false, conditions),
      isEnough,
    );
  }

  #send(route: string, params: Params, write: boolean, headers?: object): Promise<Reply> {
    return send(this.#shared, this.#caller, { repo: this.name, route, params, write, headers });
  }
}
