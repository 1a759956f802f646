import { verify } from 'node:crypto';
import { attempt } from 'es-toolkit';
import { z } from 'zod';
import { found, HttpError } from '../model/errors.ts';
import { findAccount, type GitHub, installationOn, isAtLeast, now, permissionOf } from '../model/state.ts';
import type { Account, App, Installation, InstallationToken, Permission, Repository } from '../model/types.ts';

export interface Caller {
  account: Account;
  /** What the quota is kept under. All the tokens of an installation share one. */
  quotaKey: string;
  /** Set for an installation token. */
  token?: InstallationToken;
  /** Set for a token that has permissions: an installation's, or a fine-grained one. */
  permissions?: Record<string, string>;
  /** Set for an App's own JSON Web Token. */
  app?: App;
}

const jwtHeader = z.object({ alg: z.literal('RS256') });
const jwtClaims = z.object({ iss: z.coerce.number(), iat: z.int(), exp: z.int() });

function tokenIn(authorization: string | undefined): string {
  const [, scheme, value = ''] = /^(token|bearer|basic) +(\S+)$/i.exec(authorization ?? '') ?? [];
  if (!scheme) throw new HttpError(401, 'Requires authentication');
  if (scheme.toLowerCase() !== 'basic') return value;
  const [user = '', password] = Buffer.from(value, 'base64').toString().split(':');
  return password || user;
}

export function requireActive({ state }: Installation): void {
  if (state === 'suspended') throw new HttpError(403, 'This installation has been suspended');
}

function isValid({ knownAtMs, expiresAtMs, installation }: InstallationToken): boolean {
  return knownAtMs <= Date.now() && Date.now() < expiresAtMs && installation.state !== 'deleted';
}

export function authenticateToken(gh: GitHub, authorization: string | undefined): Caller {
  const text = tokenIn(authorization);
  const token = gh.tokens.get(text);
  if (token && isValid(token)) {
    requireActive(token.installation);
    const { app, installation, permissions } = token;
    return { account: app.bot, quotaKey: `installation ${installation.id}`, token, permissions };
  }
  const fineGrained = gh.fineGrainedTokens.get(text);
  if (fineGrained) return { ...fineGrained, quotaKey: fineGrained.account.login };
  const account = text.startsWith('token-') ? findAccount(gh, text.slice('token-'.length)) : undefined;
  if (!account || account.type === 'Organization' || gh.apps.some((app) => app.bot === account)) {
    throw new HttpError(401, 'Bad credentials');
  }
  return { account, quotaKey: account.login };
}

export function authenticateApp(gh: GitHub, authorization: string | undefined): Caller {
  const [header = '', payload = '', signature = ''] = tokenIn(authorization).split('.');
  const decode = (part: string): unknown => attempt(() => JSON.parse(Buffer.from(part, 'base64url').toString()))[1];
  const claims = jwtClaims.safeParse(decode(payload)).data;
  const app = gh.apps.find(({ id }) => id === claims?.iss);
  const signed =
    app && verify('sha256', Buffer.from(`${header}.${payload}`), app.publicKey, Buffer.from(signature, 'base64url'));
  if (!claims || !signed || !jwtHeader.safeParse(decode(header)).success) {
    throw new HttpError(401, 'A JSON web token could not be decoded');
  }
  if (claims.exp <= now()) throw new HttpError(401, "'Expiration time' claim ('exp') must be in the future");
  if (claims.exp > now() + 600) throw new HttpError(401, "'Expiration time' claim ('exp') is too far in the future");
  if (claims.iat > now()) throw new HttpError(401, "'Issued at' claim ('iat') must not be in the future");
  return { account: app.bot, quotaKey: `app ${app.id}`, app };
}

export function anonymous(): Caller {
  return { account: { id: 0, login: 'anonymous', type: 'User', permission: 'none' }, quotaKey: 'anonymous' };
}

export function canSee(gh: GitHub, { account, token, app = token?.app }: Caller, repo: Repository): boolean {
  const installation = app && installationOn(gh, app, repo);
  if (app && (!installation || (token && token.installation !== installation))) return false;
  if (!app && repo.private && permissionOf(repo, account) === 'none') return false;
  return token?.repositories?.includes(repo) ?? true;
}

export function accessOf(caller: Caller, repo: Repository): Permission {
  return caller.token ? 'write' : permissionOf(repo, caller.account);
}

export function requireAccess(caller: Caller, repo: Repository, needed: Permission): void {
  if (!isAtLeast(accessOf(caller, repo), needed))
    throw new HttpError(403, `Must have ${needed} access to the repository.`);
}

/** An installation's token, or a fine-grained one, needs one of these permissions at this level. */
export function requireAppPermission({ token, permissions }: Caller, scopes: string[], level: 'read' | 'write'): void {
  if (!permissions || scopes.length === 0) return;
  if (scopes.some((scope) => [level, 'write'].includes(permissions[scope] ?? ''))) return;
  const headers = { 'x-accepted-github-permissions': scopes.map((scope) => `${scope}=${level}`).join('; ') };
  throw new HttpError(403, `Resource not accessible by ${token ? 'integration' : 'personal access token'}`, {
    headers,
  });
}

/** What a git or Git LFS request asks for. */
export interface GitAccess {
  target: Repository | undefined;
  writing: boolean;
}

function isOpenToAll({ target, writing }: GitAccess): boolean {
  return !writing && target?.private === false;
}

export function authenticateGit(gh: GitHub, authorization: string | undefined, access: GitAccess): Caller {
  return !authorization && isOpenToAll(access) ? anonymous() : authenticateToken(gh, authorization);
}

export function authorizeGit(gh: GitHub, caller: Caller, access: GitAccess): Repository {
  const { target, writing } = access;
  if (isOpenToAll(access)) return found(target);
  const repo = found(target && canSee(gh, caller, target) ? target : undefined, 'Repository not found.');
  requireAppPermission(caller, ['contents'], writing ? 'write' : 'read');
  if (writing) requireAccess(caller, repo, 'write');
  return repo;
}
