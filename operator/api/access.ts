import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { OperationError, type Scope } from '../operations/operation.ts';

export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];
const API = { name: 'The API', advice: 'Add it to api.hosts.' };

/** Derived, so that several hosts need to share only one secret. The full token cannot be computed from it. */
export function readOnlyToken(token: string): string {
  return `read-${createHmac('sha256', token).update('read').digest('base64url')}`;
}

export function matches(given: string, token: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return timingSafeEqual(digest(given), digest(token));
}

export function scopeOfToken(given: string, token: string): Scope | undefined {
  if (matches(given, token)) return 'write';
  return matches(given, readOnlyToken(token)) ? 'read' : undefined;
}

export function scopeOf({ authorization = '' }: IncomingHttpHeaders, token: string): Scope {
  const [, given = ''] = /^Bearer +(.+)$/i.exec(authorization) ?? [];
  const scope = scopeOfToken(given, token);
  if (scope) return scope;
  const what = given ? 'The token is wrong.' : 'Send the header "Authorization: Bearer TOKEN".';
  throw new OperationError(401, `${what} "agent-control token" prints the token.`);
}

export function requireScope(held: Scope, needed: Scope): void {
  if (needed === 'write' && held !== 'write') throw new OperationError(403, 'This token may only read.');
}

/** Refuses the pages of other sites, also after DNS rebinding. */
export function requireOwnSite({ host = '', origin }: IncomingHttpHeaders, hosts: string[], site = API): void {
  const isOwn = (url: URL | null): boolean =>
    url !== null && [...LOOPBACK_NAMES, ...hosts].some((name) => name === url.hostname || name === url.host);
  if (!isOwn(URL.parse(`http://${host}`)))
    throw new OperationError(403, `${site.name} does not answer under this host name. ${site.advice}`);
  if (origin === undefined) return;
  const page = URL.parse(origin);
  // Another port of the same machine is another site.
  const isListed = page !== null && hosts.includes(page.host);
  if (page?.host !== host.toLowerCase() && !isListed)
    throw new OperationError(403, `${site.name} does not answer the pages of other sites.`);
}

/** A browser sends no fragment to any server, so the token stays out of logs. */
export function dashboardLink(apiUrl: string, token: string): string {
  return `${apiUrl}/#${new URLSearchParams({ token })}`;
}

/** For a page of the embedded Temporal's UI, which swaps the token for a cookie before it shows anything. */
export function temporalLink(pageUrl: string, token: string): string {
  return `${pageUrl}?${new URLSearchParams({ token })}`;
}
