import { type FastifyInstance, type FastifyReply, type FastifyServerOptions, fastify } from 'fastify';
import type { Config } from '../config/control-schema.ts';
import { messageOf, SetupError } from '../core/errors.ts';
import { type ApiOptions, serveApi } from '../operator/api/api.ts';
import { type Health, serveHealth } from '../operator/api/health.ts';
import { OperationError } from '../operator/operations/operation.ts';
import { serveGitHubWebhooks, type WebhookOptions } from '../webhooks/github.ts';
import { type SourceOptions, serveSources } from '../webhooks/sources.ts';

export interface Listeners {
  webhooksUrl: string;
  apiUrl: string;
  /** For links that sign in, so never for a log. */
  token: string;
  close(): Promise<void>;
}

/** The public listener for GitHub and the sources, and the private one for operators. */
export async function startListeners(
  { listen }: Config,
  webhooks: WebhookOptions,
  sources: SourceOptions,
  operators: ApiOptions,
  health: Health,
): Promise<Listeners> {
  const [hooks, api] = [createServer(), createServer()];
  for (const server of [hooks, api]) serveHealth(server, health);
  // A signature covers the body as it was sent.
  hooks.removeAllContentTypeParsers();
  hooks.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  serveGitHubWebhooks(hooks, webhooks);
  hooks.register((scope) => serveSources(scope, sources));
  serveApi(api, operators);
  const close = async (): Promise<void> => void (await Promise.all([hooks.close(), api.close()]));
  try {
    const webhooksUrl = `${await bind(hooks, 'webhooks', listen)}/webhooks/github`;
    const apiUrl = await bind(api, 'api', listen);
    return { webhooksUrl, apiUrl, token: operators.token, close };
  } catch (error) {
    await close();
    throw error;
  }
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

async function bind(server: FastifyInstance, name: keyof Config['listen'], listen: Config['listen']): Promise<string> {
  const { host, port } = listen[name];
  try {
    return await server.listen({ host, port });
  } catch (error) {
    throw cannotListen(error, { host, port }, `listen.${name}`);
  }
}

export function cannotListen(error: unknown, { host, port }: Config['listen']['api'], key: string): SetupError {
  const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
  const cause = inUse
    ? `Port ${port} is in use by another program`
    : `Cannot listen on ${host}:${port} (${messageOf(error)})`;
  return new SetupError(`${cause}. Change ${key}.`);
}
