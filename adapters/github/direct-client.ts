import type { Octokit } from '@octokit/rest';
import type { GitHubCredentials } from '../../config/secrets.ts';
import type { Redactor } from '../../core/redactor.ts';
import { type Auth, createAuth } from './auth.ts';
import { retryWhileNew } from './new-token.ts';
import type { Reply } from './sender.ts';
import { createOctokit, ownerAndRepo } from './transport.ts';

type Params = Record<string, unknown> & { headers?: Record<string, string> };

/** GitHub for a command that makes a few calls and ends. It needs no store, and keeps neither quota nor cache. */
export class DirectClient {
  readonly auth: Auth;
  readonly #octokit: Octokit;

  constructor(apiUrl: string, credentials: GitHubCredentials, redactor: Redactor) {
    this.#octokit = createOctokit(apiUrl);
    this.auth = createAuth(this.#octokit, credentials, redactor);
  }

  /** `path` is relative to `/repos/OWNER/NAME`. */
  async request(method: string, name: string, path: string, params: Params = {}): Promise<Omit<Reply, 'quota'>> {
    const access = await this.auth.access(name);
    const headers = { ...params.headers, authorization: `token ${access.token}` };
    const route = `${method} /repos/{owner}/{repo}${path}`;
    return retryWhileNew(access, () => this.#octokit.request(route, { ...params, ...ownerAndRepo(name), headers }));
  }
}
