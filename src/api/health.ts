import type { FastifyInstance } from 'fastify';

/** `/healthz` says that the process lives, and `/readyz` that it can do its work. */
export function serveHealth(server: FastifyInstance, isReady: () => Promise<boolean>): void {
  server.get('/healthz', async () => ({ ok: true }));
  server.get('/readyz', async (_request, reply) => {
    if (await isReady()) return { ok: true };
    return reply.code(503).send({ error: 'Control is starting or stopping, or Temporal is out of reach.' });
  });
}
