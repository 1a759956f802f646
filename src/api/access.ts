import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { OperationError, type Scope } from '../operations/operation.ts';

export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** Derived, so that several hosts need to share only one secret. It does not give the other away. */
export function readOnlyToken(token: string): string {
  return `read-${createHmac('sha256', token).update('read').digest('base64url')}`;
}

function matches(given: string, token: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return timingSafeEqual(digest(given), digest(token));
}

export function scopeOf({ authorization = '' }: IncomingHttpHeaders, token: string): Scope {
  const [, given = ''] = /^Bearer +(.+)$/i.exec(authorization) ?? [];
  if (matches(given, token)) return 'write';
  if (matches(given, readOnlyToken(token))) return 'read';
  const what = given ? 'The token is wrong.' : 'Send the header "Authorization: Bearer TOKEN".';
  throw new OperationError(401, `${what} "agent-control token" prints the token.`);
}

export function requireScope(held: Scope, needed: Scope): void {
  if (needed === 'write' && held !== 'write') throw new OperationError(403, 'This token may only read.');
}

/** Keeps out the pages of other sites, even one whose name has been pointed at this address. */
export function requireOwnSite({ host = '', origin }: IncomingHttpHeaders, hosts: string[]): void {
  const isOwn = (url: URL | null): boolean =>
    url !== null && [...LOOPBACK_NAMES, ...hosts].some((name) => name === url.hostname || name === url.host);
  if (!isOwn(URL.parse(`http://${host}`)))
    throw new OperationError(403, 'The API does not answer under this host name. Add it to api.hosts.');
  if (origin === undefined) return;
  const page = URL.parse(origin);
  // Another port of the same machine is another site.
  const isListed = page !== null && hosts.includes(page.host);
  if (page?.host !== host.toLowerCase() && !isListed)
    throw new OperationError(403, 'The API does not answer the pages of other sites.');
}

/** A browser sends no fragment to any server, so the token stays out of logs. */
export function dashboardLink(apiUrl: string, token: string): string {
  return `${apiUrl}/#${new URLSearchParams({ token })}`;
}
