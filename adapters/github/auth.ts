import { createAppAuth } from '@octokit/auth-app';
import type { Octokit } from '@octokit/rest';
import { noop } from 'es-toolkit';
import { z } from 'zod';
import type { GitHubCredentials } from '../../config/secrets.ts';
import type { Redactor } from '../../core/redactor.ts';
import { NEW_TOKEN_MS, retryWhileNew } from './new-token.ts';
import { ownerAndRepo } from './transport.ts';

const REFRESH_MARGIN_MS = 10 * 60_000;
const REDACTED_PAST_EXPIRY_MS = 24 * 60 * 60_000;

export interface Access {
  token: string;
  /** Whose quota the token draws on. */
  quota: string;
  /** Until then, a 401 may only mean that GitHub does not know the token yet. */
  newUntil: number;
}

export interface Auth {
  isApp: boolean;
  isFineGrained: boolean;
  access(repo: string): Promise<Access>;
  /** Forgets a token that GitHub refused. False when there is no other to be had. */
  discard(refused: Access): boolean;
  /** The login that Control's own writes appear under. */
  login(): Promise<string>;
  /** The account behind that login. An App needs a repository's token to ask. */
  account(repo: string): Promise<Account>;
  /** A call in the App's own name, which works before it is installed anywhere. */
  asApp(route: string, params?: object): Promise<unknown>;
}

const account = z.object({ id: z.number(), login: z.string(), name: z.string().nullish() });

export type Account = z.output<typeof account>;

export function createAuth(octokit: Octokit, credentials: GitHubCredentials, redactor: Redactor): Auth {
  return 'token' in credentials ? tokenAuth(octokit, credentials.token) : appAuth(octokit, credentials, redactor);
}

function tokenAuth(octokit: Octokit, token: string): Auth {
  let own: Account | undefined;
  async function readAccount(): Promise<Account> {
    own ??= account.parse((await octokit.request('GET /user', { headers: { authorization: `token ${token}` } })).data);
    return own;
  }
  return {
    isApp: false,
    isFineGrained: token.startsWith('github_pat_'),
    access: async () => ({ token, quota: 'token', newUntil: 0 }),
    discard: () => false,
    asApp: () => Promise.reject(new Error('Only a GitHub App can make this call.')),
    account: readAccount,
    login: async () => (await readAccount()).login,
  };
}

function appAuth(octokit: Octokit, app: { appId: number; privateKey: string }, redactor: Redactor): Auth {
  const auth = createAppAuth({ ...app, request: octokit.request });
  const installations = new Map<string, number>();
  /** All callers share one token for as long as it lasts, because GitHub honours only that token's ETags. */
  const tokens = new Map<number, Access & { refreshAt: number }>();
  const minting = new Map<number, Promise<Access>>();
  const redactedUntil = new Map<string, number>();
  let login: string | undefined;
  let bot: Account | undefined;

  async function asApp(route: string, params: object = {}): Promise<unknown> {
    const { token } = await auth({ type: 'app' });
    return (await octokit.request(route, { ...params, headers: { authorization: `bearer ${token}` } })).data;
  }

  async function installationOf(name: string): Promise<number> {
    const found = await asApp('GET /repos/{owner}/{repo}/installation', ownerAndRepo(name));
    return z.object({ id: z.number() }).parse(found).id;
  }

  function freshToken(installationId: number): Access | undefined {
    const known = tokens.get(installationId);
    return known && known.refreshAt > Date.now() ? known : undefined;
  }

  /** Each secret costs a search of all that Control writes, and a new token comes every hour. */
  function redact(token: string, expiresAt: number): void {
    for (const [old, until] of redactedUntil) if (until < Date.now() && redactedUntil.delete(old)) redactor.remove(old);
    redactedUntil.set(token, expiresAt + REDACTED_PAST_EXPIRY_MS);
    redactor.add(token);
  }

  async function mint(installationId: number): Promise<Access> {
    // The library's own cache keeps a token for 59 minutes, however soon it expires.
    const { token, expiresAt } = await auth({ type: 'installation', installationId, refresh: true });
    redact(token, Date.parse(expiresAt));
    const lifetime = Date.parse(expiresAt) - Date.now();
    const refreshAt = Date.now() + Math.max(lifetime / 2, lifetime - REFRESH_MARGIN_MS);
    const access = { token, quota: `installation-${installationId}`, newUntil: Date.now() + NEW_TOKEN_MS, refreshAt };
    // Git would fail with a token that is not known yet. This call costs no quota, and any answer but 401 will do.
    const headers = { authorization: `token ${token}` };
    await retryWhileNew(access, () => octokit.request('GET /rate_limit', { headers })).catch(noop);
    tokens.set(installationId, access);
    return access;
  }

  function mintOnce(installationId: number): Promise<Access> {
    const minted = minting.get(installationId) ?? mint(installationId).finally(() => minting.delete(installationId));
    minting.set(installationId, minted);
    return minted;
  }

  return {
    isApp: true,
    isFineGrained: false,
    asApp,
    async access(repo) {
      const knownId = installations.get(repo);
      // Asked again for each new token: an App that is installed again gets another id.
      const installationId = knownId !== undefined && freshToken(knownId) ? knownId : await installationOf(repo);
      const access = freshToken(installationId) ?? (await mintOnce(installationId));
      installations.set(repo, installationId);
      return access;
    },
    discard(refused) {
      for (const [installationId, { token }] of tokens) if (token === refused.token) tokens.delete(installationId);
      return true;
    },
    async account(repo) {
      if (bot) return bot;
      const headers = { authorization: `token ${(await this.access(repo)).token}` };
      const { data } = await octokit.request('GET /users/{username}', { username: await this.login(), headers });
      bot = { ...account.parse(data), name: null };
      return bot;
    },
    async login() {
      login ??= `${z.object({ slug: z.string() }).parse(await asApp('GET /app')).slug}[bot]`;
      return login;
    },
  };
}
