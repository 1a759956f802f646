import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { OperationError, type Scope } from '../../operations/operation.ts';
import { matches } from '../access.ts';

const SCOPES: Scope[] = ['write', 'read'];
/** No escape but a colon's, so that no step on the way can read the path as another route. */
const NAME = String.raw`\w(?:[\w.:-]|%3A)*`;
const QUERY = new RegExp(`^/api/v1/namespaces/${NAME}/workflows/${NAME}/query/${NAME}$`);

/**
 * A browser sends a cookie to every port of its host, where another user may be listening. So the cookie is not the
 * token, and is good only on connections from the local user who signed in.
 */
export function cookieFor(token: string, scope: Scope, user: number | undefined): string {
  return createHmac('sha256', token).update(`temporal-ui ${scope} ${user}`).digest('base64url');
}

export function scopeOfCookie(cookie: string, token: string, user: number | undefined): Scope | undefined {
  return SCOPES.find((scope) => matches(cookie, cookieFor(token, scope, user)));
}

/** A query changes nothing, but the UI posts it. */
export function scopeNeeded(method: string, path: string): Scope {
  return ['GET', 'HEAD'].includes(method) || (method === 'POST' && QUERY.test(path)) ? 'read' : 'write';
}

/** Another site may link here. It may not load anything as an image, script or frame, which sends no Origin. */
export function requireOwnPage(method: string, headers: IncomingHttpHeaders): void {
  const isForeign = ['cross-site', 'same-site'].includes(String(headers['sec-fetch-site']));
  if (isForeign && !(method === 'GET' && headers['sec-fetch-dest'] === 'document'))
    throw new OperationError(403, "Temporal's UI does not answer the pages of other sites.");
}
