import type { Client } from '@temporalio/client';
import { noop } from 'es-toolkit';
import { type FastifyInstance, type FastifyReply, type FastifyServerOptions, fastify } from 'fastify';
import { MarkdownFilter } from '../adapters/markdown/markdown-filter.ts';
import type { Store } from '../adapters/store/store.ts';
import type { Config } from '../config/control-schema.ts';
import { messageOf, SetupError } from '../core/errors.ts';
import { type ApiOptions, serveApi } from '../operator/api/api.ts';
import { type Health, serveHealth } from '../operator/api/health.ts';
import { IssueStatuses } from '../operator/operations/issue-statuses.ts';
import { type Context, OperationError } from '../operator/operations/operation.ts';
import { indexRecords } from '../operator/operations/stats.ts';
import { serveGitHubWebhooks, type WebhookOptions } from '../webhooks/github.ts';
import { type SourceOptions, serveSources } from '../webhooks/sources.ts';

export interface Listeners {
  webhooksUrl: string;
  apiUrl: string;
  /** For links that sign in, so never for a log. */
  token: string;
}

/** The public listener for GitHub and the sources, and the private one for operators. `parts` closes them. */
export async function startListeners(
  options: WebhookOptions & SourceOptions & ApiOptions,
  health: Health,
  parts: AsyncDisposableStack,
): Promise<Listeners> {
  const [hooks, api] = [createServer(), createServer()];
  parts.defer(async () => void (await Promise.all([hooks.close(), api.close()])));
  for (const server of [hooks, api]) serveHealth(server, health);
  // A signature covers the body as it was sent.
  hooks.removeAllContentTypeParsers();
  hooks.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  serveGitHubWebhooks(hooks, options);
  hooks.register((scope) => serveSources(scope, options));
  serveApi(api, options);

  function bind(server: FastifyInstance, name: keyof Config['listen']): Promise<string> {
    const address = options.context().config.listen[name];
    return server
      .listen({ ...address })
      .catch((error) => Promise.reject(cannotListen(error, address, `listen.${name}`)));
  }
  const webhooksUrl = `${await bind(hooks, 'webhooks')}/webhooks/github`;
  return { webhooksUrl, apiUrl: await bind(api, 'api'), token: options.token };
}

/** What the operations keep in memory to show the Issues quickly. */
export function openViews(
  temporal: Client,
  store: Store,
  parts: AsyncDisposableStack,
): Pick<Context, 'statuses' | 'tallies' | 'markdown'> {
  const statuses = new IssueStatuses(temporal, store);
  // Reading thousands of journals takes seconds, which the first request should not wait for.
  statuses.all().catch(noop);
  const markdown = parts.adopt(new MarkdownFilter(), (filter) => filter.close());
  return { statuses, tallies: indexRecords(store), markdown };
}

export function createServer(options: FastifyServerOptions = {}): FastifyInstance {
  const server = fastify({ requestTimeout: 30_000, frameworkErrors: sendError, return503OnClosing: false, ...options });
  server.setErrorHandler(sendError);
  server.setNotFoundHandler(({ method, url }) => {
    throw new OperationError(404, `There is no route ${method} ${url.split('?')[0]}.`);
  });
  return server;
}

/** Every error has the one shape `{error}`. */
function sendError(error: Error & { statusCode?: number }, _request: unknown, reply: FastifyReply): void {
  const { statusCode = 500 } = error;
  if (statusCode === 401) reply.header('www-authenticate', 'Bearer');
  const isExpected = statusCode < 500 || error instanceof OperationError;
  reply.code(statusCode).send({ error: isExpected ? error.message : 'Control failed to answer.' });
}

export function cannotListen(error: unknown, { host, port }: Config['listen']['api'], key: string): SetupError {
  const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
  const cause = inUse
    ? `Port ${port} is in use by another program`
    : `Cannot listen on ${host}:${port} (${messageOf(error)})`;
  return new SetupError(`${cause}. Change ${key}.`);
}
