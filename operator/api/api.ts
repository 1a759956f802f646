import { fileURLToPath } from 'node:url';
import { fastifyStatic } from '@fastify/static';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { localCall } from '../operations/calls.ts';
import { OPERATIONS, routeOf } from '../operations/catalogue.ts';
import { readFigures } from '../operations/figures.ts';
import { type Call, type Context, explained, parseInput } from '../operations/operation.ts';
import { requireOwnSite, requireScope, scopeOf } from './access.ts';
import { serveMcp } from './mcp-http.ts';
import { renderMetrics } from './metrics.ts';
import { openApiDocument } from './openapi.ts';

const PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** The token does not say who uses it, so commands are recorded under this name. */
const TOKEN_HOLDER = "the API token's holder";

export interface ApiOptions {
  /** Asked for each request, as a reload replaces it. */
  context(): Context;
  token: string;
  /** Called for each write that was carried out. */
  audit(details: object, message: string): void;
}

/** All but the health routes of the operators' listener. */
export function serveApi(server: FastifyInstance, { context, token, audit }: ApiOptions): void {
  const { listen, api } = context().config;
  const hosts = [...api.hosts, listen.api.host.includes(':') ? `[${listen.api.host}]` : listen.api.host.toLowerCase()];

  function callFor({ headers }: FastifyRequest): Call {
    return async (operation, input) => {
      requireScope(scopeOf(headers, token), operation.scope);
      const output = await localCall(context(), TOKEN_HOLDER)(operation, input);
      if (operation.scope === 'write') audit({ operation: operation.name, by: TOKEN_HOLDER }, String(output.message));
      return output;
    };
  }

  server.register(async (site) => {
    site.addHook('onRequest', async ({ headers }) => requireOwnSite(headers, hosts));
    // The page holds no data. A browser cannot send a token with its first request.
    site.register(serveDashboard);

    site.register(async (guarded) => {
      guarded.addHook('onRequest', async ({ headers }, reply) => {
        reply.header('cache-control', 'no-store').header('x-content-type-options', 'nosniff');
        reply.header('control-scope', scopeOf(headers, token));
      });
      for (const operation of OPERATIONS) {
        const route = routeOf(operation);
        const handler = (request: FastifyRequest): Promise<unknown> =>
          callFor(request)(operation, ((route.method === 'GET' ? request.query : request.body) ?? {}) as never);
        guarded.route({ ...route, handler });
      }
      // For the dashboard alone, which parses no markup.
      guarded.post('/markdown', ({ body }) =>
        context().markdown.elements(parseInput(z.object({ text: z.string() }), body).text),
      );
      guarded.get('/openapi.json', async () => openApiDocument());
      guarded.get('/metrics', async (_request, reply) => {
        const figures = await readFigures(context()).catch((error: unknown) =>
          Promise.reject(explained(context(), error)),
        );
        const { type, text } = await renderMetrics(figures);
        return reply.type(type).send(text);
      });
      serveMcp(guarded, callFor);
    });
  });
}

async function serveDashboard(server: FastifyInstance): Promise<void> {
  server.addHook('onRequest', async (_request, reply) => {
    reply.header('content-security-policy', PAGE_POLICY).header('referrer-policy', 'no-referrer');
  });
  await server.register(fastifyStatic, {
    root: fileURLToPath(new URL('../dashboard', import.meta.url)),
    wildcard: false,
  });
}
