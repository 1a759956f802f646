import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type Call, OperationError } from '../operations/operation.ts';

/** MCP over Streamable HTTP. It keeps no session: each request gets a server of its own, with its token's scope. */
export function serveMcp(server: FastifyInstance, callFor: (request: FastifyRequest) => Call): void {
  server.post('/mcp', async (request, reply) => {
    // The SDK is slow to load, and many installations never use it.
    const [{ createMcpServer }, { StreamableHTTPServerTransport }] = await Promise.all([
      import('./mcp.ts'),
      import('@modelcontextprotocol/sdk/server/streamableHttp.js'),
    ]);
    const mcp = createMcpServer(callFor(request));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    reply.hijack().raw.once('close', () => void mcp.close());
    await mcp.connect(transport);
    await transport.handleRequest(request.raw, reply.raw, request.body);
  });
  server.route({
    method: ['GET', 'DELETE'],
    url: '/mcp',
    async handler(_request, reply) {
      reply.header('allow', 'POST');
      throw new OperationError(405, 'This MCP server keeps no session and no stream. Use POST.');
    },
  });
}
