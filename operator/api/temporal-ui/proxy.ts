import type { Socket } from 'node:net';
import { fastifyCookie } from '@fastify/cookie';
import replyFrom from '@fastify/reply-from';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Pool } from 'undici';
import { OperationError, type Scope } from '../../operations/operation.ts';
import { requireOwnSite, requireScope, scopeOf, scopeOfToken } from '../access.ts';
import { cookieFor, requireOwnPage, scopeNeeded, scopeOfCookie } from './access.ts';
import { sendSignInPage } from './sign-in-page.ts';

export interface TemporalUiOptions {
  token: string;
  port: number;
  /** Beside the loopback names. */
  hosts: string[];
  connectToUi(): Promise<Socket>;
  /** The local user at the other end, where the system tells. */
  ownerOf(socket: Socket): Promise<number | undefined>;
}

const UPSTREAM = 'http://localhost';
const SETTINGS = '/api/v1/settings';
const SITE = { name: "Temporal's UI", advice: 'Put its address in temporal.ui_url.' };

/** An authenticating proxy for the embedded Temporal's web UI, which would answer anyone. */
export async function serveTemporalUi(server: FastifyInstance, options: TemporalUiOptions): Promise<void> {
  const { token, port, hosts, connectToUi, ownerOf } = options;
  // Two Controls on one machine share the browser's cookies.
  const cookieName = `control-temporal-${port}`;
  const pool = new Pool(UPSTREAM, {
    connect: (_to, done) =>
      connectToUi().then(
        (socket) => done(null, socket),
        (error: Error) => done(error, null),
      ),
  });
  server.addHook('preClose', () => pool.destroy());
  await server.register(fastifyCookie);
  // Its types name an older undici's pool.
  await server.register(replyFrom, { base: UPSTREAM, undici: pool as never });

  // Only the sign-in page posts a form. Any other body passes through unread.
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', (_request, body, done) => done(null, body));
  server.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_request, body, done) =>
    done(null, body),
  );
  server.addHook('onRequest', async ({ method, headers }) => {
    requireOwnSite(headers, hosts, SITE);
    requireOwnPage(method, headers);
  });

  async function signIn(request: FastifyRequest, reply: FastifyReply, given: string, url: URL): Promise<FastifyReply> {
    const scope = scopeOfToken(given.trim(), token);
    if (!scope) return sendSignInPage(reply, true);
    const cookie = cookieFor(token, scope, await ownerOf(request.socket));
    reply.setCookie(cookieName, cookie, { path: '/', httpOnly: true, sameSite: 'lax' });
    // A path that starts with two slashes would name another site.
    return reply.header('cache-control', 'no-store').redirect(url.pathname.replace(/^\/+/, '/') + url.search, 303);
  }

  async function heldScope(request: FastifyRequest, given: string | null): Promise<Scope | undefined> {
    if (given !== null) return scopeOfToken(given, token);
    if (request.headers.authorization) return scopeOf(request.headers, token);
    const cookie = request.cookies[cookieName];
    return cookie ? scopeOfCookie(cookie, token, await ownerOf(request.socket)) : undefined;
  }

  /** The UI then greys out what the token may not do. */
  async function readOnlySettings(): Promise<object> {
    const { body } = await pool.request({ method: 'GET', path: SETTINGS }).catch(() => Promise.reject(unreachable()));
    return { ...((await body.json()) as object), DisableWriteActions: true };
  }

  server.all('/*', async (request, reply) => {
    const { method, headers, body } = request;
    const url = new URL(`${UPSTREAM}/${request.url.slice(1)}`);
    const given = url.searchParams.get('token');
    if (given !== null) url.searchParams.delete('token');
    const isPage = method === 'GET' && !!headers.accept?.includes('text/html');
    const isForm = typeof body === 'string' && !url.pathname.startsWith('/api/');
    if (isForm) return signIn(request, reply, new URLSearchParams(body).get('token') ?? '', url);
    if (isPage && given !== null) return signIn(request, reply, given, url);

    const scope = await heldScope(request, given);
    if (!scope && isPage) return sendSignInPage(reply, false);
    if (!scope) throw new OperationError(401, 'The API token is missing or wrong. "agent-control token" prints it.');
    requireScope(scope, scopeNeeded(method, url.pathname));
    if (scope === 'read' && url.pathname === SETTINGS) return readOnlySettings();
    return reply.from(url.href, {
      queryString: () => url.search.slice(1),
      // The UI asks a caller with this header for no CSRF token, and has no use for Control's.
      rewriteRequestHeaders: (_request, sent) => (sent.authorization ? { ...sent, authorization: 'checked' } : sent),
      onError: () => void reply.send(unreachable()),
    });
  });
}

function unreachable(): OperationError {
  return new OperationError(503, 'The embedded Temporal does not answer. Control starts it again if it has stopped.');
}
