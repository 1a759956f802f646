import { createPublicKey, type KeyObject, randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, SetupError } from '../../../core/errors.ts';
import { copyLfsObjects } from '../../git-repository.ts';
import { BareRepository } from '../git/bare-repository.ts';
import { LfsObjects } from '../git/lfs-objects.ts';
import { APP_PERMISSIONS } from '../render/account.ts';
import { findAccount, findRepository, fullName, type GitHub, now, sameName } from './state.ts';
import { type Account, type App, PERMISSIONS, type Permission } from './types.ts';

export const REPOSITORY_NAME = /^(?!\.+$)(?!.*\.git$)[\w.-]{1,100}$/;
const LOGIN = /^[a-z\d][\w-]*(\[bot\])?$/i;

export interface AppOptions {
  id: number;
  slug: string;
  /** PEM text or a key object. */
  publicKey: string | KeyObject;
  /** One hour by default, as on GitHub. */
  tokenLifetimeMs?: number;
  /** How long a new token gets 401, which on GitHub can be 5 s. No time by default. */
  tokenDelayMs?: number;
  /** Gives it only this manifest's permissions and events, in place of the default ones. */
  manifest?: { default_permissions: Record<string, string>; default_events?: string[] };
  /** Added to those, such as `{ actions: 'write' }`. */
  permissions?: Record<string, 'read' | 'write'>;
}

export interface RepositoryOptions {
  /** `false` lets git and Git LFS read it with no token. `true` hides it from users who have no permission. */
  private?: boolean;
}

export function ensureAccount(gh: GitHub, login: string, type: Account['type']): Account {
  if (!LOGIN.test(login)) throw new SetupError(`"${login}" is not a login: use letters, digits and hyphens`);
  const known = findAccount(gh, login);
  if (known) return known;
  const account: Account = { id: gh.nextId(), login, type, permission: 'none' };
  gh.accounts.push(account);
  return account;
}

export function addUser(gh: GitHub, login: string, permission: Permission, type?: 'User' | 'Bot'): Account {
  if (!PERMISSIONS.includes(permission)) {
    throw new SetupError(`"${permission}" is not a permission: use one of ${PERMISSIONS.join(', ')}`);
  }
  const kind = type ?? (login.endsWith('[bot]') ? 'Bot' : 'User');
  return Object.assign(ensureAccount(gh, login, kind), { permission, type: kind });
}

export function addFineGrainedToken(gh: GitHub, account: Account, permissions: Record<string, string>): string {
  if ('checks' in permissions) throw new SetupError('GitHub offers a fine-grained token no Checks permission');
  const token = `github_pat_${randomBytes(24).toString('hex')}`;
  gh.fineGrainedTokens.set(token, { account, permissions });
  return token;
}

/** The App is installed on every repository. Its bot is not a collaborator: its access comes with its tokens. */
export function addApp(gh: GitHub, options: AppOptions): App {
  const { id, slug, publicKey, tokenLifetimeMs = 3_600_000, tokenDelayMs = 0, manifest } = options;
  const app = {
    id,
    slug,
    publicKey: typeof publicKey === 'string' ? createPublicKey(publicKey) : publicKey,
    tokenLifetimeMs,
    tokenDelayMs,
    bot: ensureAccount(gh, `${slug}[bot]`, 'Bot'),
    installationId: gh.nextId(),
    installations: new Map(),
    permissions: { ...(manifest?.default_permissions ?? APP_PERMISSIONS), ...options.permissions },
    events: manifest?.default_events ?? [],
    installed: true,
  };
  gh.apps.push(app);
  return app;
}

export async function addRepository(
  gh: GitHub,
  dir: string,
  ownerAndName: string,
  source: string,
  options: RepositoryOptions = {},
): Promise<number> {
  const [login = '', name = '', ...rest] = ownerAndName.split('/');
  if (rest.length > 0 || !REPOSITORY_NAME.test(name)) {
    throw new SetupError(`"${ownerAndName}" is not a repository name: write it as OWNER/NAME`);
  }
  const taken = findRepository(gh, ownerAndName);
  if (taken && sameName(fullName(taken), ownerAndName)) throw new SetupError(`${ownerAndName} already exists`);
  const owner = ensureAccount(gh, login, 'Organization');

  await mkdir(dir, { recursive: true });
  const git = new BareRepository(await mkdtemp(join(dir, `${name}.git-`)));
  const defaultBranch = await git.copyFrom(source).catch(async (error: unknown) => {
    await rm(git.path, { recursive: true, force: true });
    throw new SetupError(`Cannot copy the git repository at ${source}: ${messageOf(error)}`);
  });
  await copyLfsObjects(source, git.path);
  const id = gh.nextId();
  gh.repositories.push({
    ...{ id, owner, name, defaultBranch, git, refs: await git.refs(), createdAt: now(), pushedAt: now() },
    ...{
      formerNames: [],
      renamedBranches: new Map(),
      comparisons: new Map(),
      lastPushers: new Map(),
      signedCommits: new Set(),
    },
    ...{ permissions: new Map(), lastNumber: 0, issues: new Map(), removedIssues: new Map(), labels: [], statuses: [] },
    suites: [],
    rules: [],
    mergeabilityDelays: new Set(),
    lfs: new LfsObjects(git.path),
    private: options.private,
    settings: {
      allow_merge_commit: true,
      allow_squash_merge: true,
      allow_rebase_merge: false,
      delete_branch_on_merge: false,
      has_pull_requests: true,
      pull_request_creation_policy: 'all',
    },
  });
  return id;
}
