import { createAppAuth } from '@octokit/auth-app';
import type { Octokit } from '@octokit/rest';
import { z } from 'zod';
import type { GitHubCredentials } from '../../config/secrets.ts';
import type { Redactor } from '../../core/redactor.ts';
import { ownerAndRepo } from './transport.ts';

const REFRESH_MARGIN_MS = 10 * 60_000;

export interface Access {
  token: string;
  /** Whose quota the token draws on. */
  quota: string;
}

export interface Auth {
  isApp: boolean;
  access(repo: string): Promise<Access>;
  /** Forgets a token that GitHub refused. False when there is no other to be had. */
  discard(repo: string): boolean;
  /** The login that Control's own writes appear under. */
  login(): Promise<string>;
  /** A call in the App's own name, which works before it is installed anywhere. */
  asApp(route: string, params?: object): Promise<unknown>;
}

export function createAuth(octokit: Octokit, credentials: GitHubCredentials, redactor: Redactor): Auth {
  return 'token' in credentials ? tokenAuth(octokit, credentials.token) : appAuth(octokit, credentials, redactor);
}

function tokenAuth(octokit: Octokit, token: string): Auth {
  let login: string | undefined;
  return {
    isApp: false,
    access: async () => ({ token, quota: 'token' }),
    discard: () => false,
    asApp: () => Promise.reject(new Error('Only a GitHub App can make this call.')),
    async login() {
      login ??= z
        .object({ login: z.string() })
        .parse((await octokit.request('GET /user', { headers: { authorization: `token ${token}` } })).data).login;
      return login;
    },
  };
}

function appAuth(octokit: Octokit, app: { appId: number; privateKey: string }, redactor: Redactor): Auth {
  const auth = createAppAuth({ ...app, request: octokit.request });
  const installations = new Map<string, number>();
  const tokens = new Map<number, { token: string; refreshAt: number }>();
  let login: string | undefined;

  async function asApp(route: string, params: object = {}): Promise<unknown> {
    const { token } = await auth({ type: 'app' });
    return (await octokit.request(route, { ...params, headers: { authorization: `bearer ${token}` } })).data;
  }

  async function installationOf(name: string): Promise<number> {
    const found = await asApp('GET /repos/{owner}/{repo}/installation', ownerAndRepo(name));
    return z.object({ id: z.number() }).parse(found).id;
  }

  function freshToken(installationId: number): string | undefined {
    const known = tokens.get(installationId);
    return known && known.refreshAt > Date.now() ? known.token : undefined;
  }

  async function mint(installationId: number): Promise<string> {
    // The library's own cache keeps a token for 59 minutes, however soon it expires.
    const { token, expiresAt } = await auth({ type: 'installation', installationId, refresh: true });
    redactor.add(token);
    const lifetime = Date.parse(expiresAt) - Date.now();
    tokens.set(installationId, { token, refreshAt: Date.now() + Math.max(lifetime / 2, lifetime - REFRESH_MARGIN_MS) });
    return token;
  }

  return {
    isApp: true,
    asApp,
    async access(repo) {
      const knownId = installations.get(repo);
      // Asked again for each new token: an App that is installed again gets another id.
      const installationId = knownId !== undefined && freshToken(knownId) ? knownId : await installationOf(repo);
      const token = freshToken(installationId) ?? (await mint(installationId));
      installations.set(repo, installationId);
      return { token, quota: `installation-${installationId}` };
    },
    discard(repo) {
      tokens.delete(installations.get(repo) ?? 0);
      return true;
    },
    async login() {
      login ??= `${z.object({ slug: z.string() }).parse(await asApp('GET /app')).slug}[bot]`;
      return login;
    },
  };
}
