import { type FastifyInstance, fastify } from 'fastify';
import { serveHealth } from '../api/health.ts';
import type { Config } from '../config/control-schema.ts';
import { messageOf, SetupError } from '../core/errors.ts';
import { serveGitHubWebhooks, type WebhookOptions } from '../webhooks/github.ts';

export interface Listeners {
  webhooksUrl: string;
  apiUrl: string;
  close(): Promise<void>;
}

/** The public listener for GitHub, and the private one for operators. */
export async function startListeners(
  { listen }: Config,
  webhooks: WebhookOptions,
  isReady: () => Promise<boolean>,
): Promise<Listeners> {
  const [hooks, api] = [createServer(isReady), createServer(isReady)];
  serveGitHubWebhooks(hooks, webhooks);
  const close = async (): Promise<void> => void (await Promise.all([hooks.close(), api.close()]));
  try {
    const webhooksUrl = `${await bind(hooks, 'webhooks', listen)}/webhooks/github`;
    return { webhooksUrl, apiUrl: await bind(api, 'api', listen), close };
  } catch (error) {
    await close();
    throw error;
  }
}

function createServer(isReady: () => Promise<boolean>): FastifyInstance {
  const server = fastify({ requestTimeout: 30_000 });
  serveHealth(server, isReady);
  server.setErrorHandler((error: Error & { statusCode?: number }, _request, reply) => {
    const { statusCode = 500 } = error;
    return reply.code(statusCode).send({ error: statusCode < 500 ? error.message : 'Control failed to answer.' });
  });
  return server;
}

async function bind(server: FastifyInstance, name: keyof Config['listen'], listen: Config['listen']): Promise<string> {
  const { host, port } = listen[name];
  try {
    return await server.listen({ host, port });
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const cause = inUse
      ? `Port ${port} is in use by another program`
      : `Cannot listen on ${host}:${port} (${messageOf(error)})`;
    throw new SetupError(`${cause}. Change listen.${name}.`);
  }
}
