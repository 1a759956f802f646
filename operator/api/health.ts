import type { FastifyInstance } from 'fastify';
import type { RepoOutage } from '../../core/repo-outage.ts';

export interface Health {
  isReady(): Promise<boolean>;
  repoOutages(): Promise<RepoOutage[]>;
}

/** `/healthz` says that the process runs, and `/readyz` that it can do its work. */
export function serveHealth(server: FastifyInstance, health: Health): void {
  server.get('/healthz', async () => ({ ok: true }));
  server.get('/readyz', async (_request, reply) => {
    const [isReady, { length }] = await Promise.all([health.isReady(), health.repoOutages().catch(() => [])]);
    if (!isReady)
      return reply.code(503).send({ error: 'Control is starting or stopping, or Temporal is unreachable.' });
    // Still ready, or a load balancer would drop the other repositories' webhooks. No names: this needs no token.
    return { ok: true, ...(length > 0 && { repositoryOutages: length }) };
  });
}
