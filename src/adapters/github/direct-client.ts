import { createAppAuth } from '@octokit/auth-app';
import type { Octokit } from '@octokit/rest';
import type { GitHubCredentials } from '../../config/secrets.ts';
import type { Redactor } from '../../core/redactor.ts';
import { type Auth, createAuth } from './auth.ts';
import { createOctokit } from './transport.ts';

type Params = Record<string, unknown> & { headers?: Record<string, string> };

export interface DirectReply {
  data: unknown;
  headers: Record<string, string | number | undefined>;
}

/** GitHub for a command that makes a few calls and ends. It needs no store, and keeps neither quota nor cache. */
export class DirectClient {
  readonly auth: Auth;
  readonly #octokit: Octokit;
  readonly #app: ReturnType<typeof createAppAuth> | undefined;

  constructor(apiUrl: string, credentials: GitHubCredentials, redactor: Redactor) {
    this.#octokit = createOctokit(apiUrl);
    this.auth = createAuth(this.#octokit, credentials, redactor);
    this.#app = 'appId' in credentials ? createAppAuth(credentials) : undefined;
  }

  get isApp(): boolean {
    return this.#app !== undefined;
  }

  /** `path` is relative to `/repos/OWNER/NAME`. */
  async request(method: string, name: string, path: string, params: Params = {}): Promise<DirectReply> {
    const [owner, repo] = name.split('/');
    const headers = { ...params.headers, authorization: `token ${(await this.auth.access(name)).token}` };
    return this.#octokit.request(`${method} /repos/{owner}/{repo}${path}`, { ...params, owner, repo, headers });
  }

  /** A call in the App's own name, which works before it is installed anywhere. */
  async asApp(route: string, params: Params = {}): Promise<unknown> {
    const signed = await this.#app?.({ type: 'app' });
    if (!signed) throw new Error('Only a GitHub App can make this call.');
    return (await this.#octokit.request(route, { ...params, headers: { authorization: `bearer ${signed.token}` } }))
      .data;
  }
}
