import { verify } from 'node:crypto';
import { attempt } from 'es-toolkit';
import { z } from 'zod';
import { findAccount, type Hub, installationOn, now, permissionOf, reaches } from '../model/hub.ts';
import { Refusal } from '../model/refusal.ts';
import type { Account, App, Grant, Installation, Permission, Repository } from '../model/types.ts';

export interface Caller {
  account: Account;
  /** What the quota is kept under. All the tokens of an installation share one. */
  quotaKey: string;
  /** Set for an installation token. */
  grant?: Grant;
  /** Set for an App's own JSON Web Token. */
  app?: App;
}

const jwtHeader = z.object({ alg: z.literal('RS256') });
const jwtClaims = z.object({ iss: z.coerce.number(), iat: z.int(), exp: z.int() });

function tokenIn(authorization: string | undefined): string {
  const [, scheme, value = ''] = /^(token|bearer|basic) +(\S+)$/i.exec(authorization ?? '') ?? [];
  if (!scheme) throw new Refusal(401, 'Requires authentication');
  if (scheme.toLowerCase() !== 'basic') return value;
  const [user = '', password] = Buffer.from(value, 'base64').toString().split(':');
  return password || user;
}

export function requireActive({ state }: Installation): void {
  if (state === 'suspended') throw new Refusal(403, 'This installation has been suspended');
}

export function authenticateToken(hub: Hub, authorization: string | undefined): Caller {
  const token = tokenIn(authorization);
  const grant = hub.grants.get(token);
  if (grant && Date.now() < grant.expiresAtMs && grant.installation.state !== 'deleted') {
    requireActive(grant.installation);
    return { account: grant.app.bot, quotaKey: `installation ${grant.installation.id}`, grant };
  }
  const account = token.startsWith('token-') ? findAccount(hub, token.slice('token-'.length)) : undefined;
  if (!account || account.type === 'Organization' || hub.apps.some((app) => app.bot === account)) {
    throw new Refusal(401, 'Bad credentials');
  }
  return { account, quotaKey: account.login };
}

export function authenticateApp(hub: Hub, authorization: string | undefined): Caller {
  const [header = '', payload = '', signature = ''] = tokenIn(authorization).split('.');
  const decode = (part: string): unknown => attempt(() => JSON.parse(Buffer.from(part, 'base64url').toString()))[1];
  const claims = jwtClaims.safeParse(decode(payload)).data;
  const app = hub.apps.find(({ id }) => id === claims?.iss);
  const signed =
    app && verify('sha256', Buffer.from(`${header}.${payload}`), app.publicKey, Buffer.from(signature, 'base64url'));
  if (!claims || !signed || !jwtHeader.safeParse(decode(header)).success) {
    throw new Refusal(401, 'A JSON web token could not be decoded');
  }
  if (claims.exp <= now()) throw new Refusal(401, "'Expiration time' claim ('exp') must be in the future");
  if (claims.exp > now() + 600) throw new Refusal(401, "'Expiration time' claim ('exp') is too far in the future");
  if (claims.iat > now()) throw new Refusal(401, "'Issued at' claim ('iat') must not be in the future");
  return { account: app.bot, quotaKey: `app ${app.id}`, app };
}

export function anonymous(): Caller {
  return { account: { id: 0, login: 'anonymous', type: 'User', permission: 'none' }, quotaKey: 'anonymous' };
}

export function canSee(hub: Hub, { account, grant, app = grant?.app }: Caller, repo: Repository): boolean {
  const installation = app && installationOn(hub, app, repo);
  if (app && (!installation || (grant && grant.installation !== installation))) return false;
  if (!app && repo.private && permissionOf(repo, account) === 'none') return false;
  return grant?.repositories?.includes(repo) ?? true;
}

export function accessOf(caller: Caller, repo: Repository): Permission {
  return caller.grant ? 'write' : permissionOf(repo, caller.account);
}

export function requireAccess(caller: Caller, repo: Repository, needed: Permission): void {
  if (!reaches(accessOf(caller, repo), needed)) throw new Refusal(403, `Must have ${needed} access to the repository.`);
}

/** An installation token needs one of these App permissions, at this level. */
export function requireGrant({ grant }: Caller, scopes: string[], level: 'read' | 'write'): void {
  if (!grant || scopes.length === 0) return;
  if (!scopes.some((scope) => [level, 'write'].includes(grant.permissions[scope] ?? ''))) {
    throw new Refusal(403, 'Resource not accessible by integration');
  }
}
