import { once } from 'node:events';
import { mkdir, mkdtemp, realpath, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { CallToolRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { stringify } from 'yaml';
import { listProviders } from '../../adapters/providers/providers.ts';
import { controlSchema } from '../../config/control-schema.ts';

const MODULES = await realpath('node_modules');
const SDK = join(MODULES, '@modelcontextprotocol/sdk/dist/esm');

/** The ways to reach a provider, with the class of each. */
export const WAYS = { plugin: 'plugin', stdio: 'mcp', http: 'mcp', command: 'cli', service: 'cli' };

/** A provider's program passes each request on to the test, with its own variables. */
const forwarder = (url) => `
async function forward(request, tool) {
  const reply = await fetch('${url}/forwarded', { method: 'POST', body: JSON.stringify({ request, tool, env: process.env }) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}`;

const COMMAND = `
import { json } from 'node:stream/consumers';
await forward(await json(process.stdin)).then(
  (answer) => console.log(JSON.stringify(answer)),
  (error) => { console.error(error.message); process.exitCode = 3; },
);`;

const MCP_SERVER = `
import { Server } from '${SDK}/server/index.js';
import { StdioServerTransport } from '${SDK}/server/stdio.js';
import { CallToolRequestSchema } from '${SDK}/types.js';
const server = new Server({ name: 'fixture', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(CallToolRequestSchema, ({ params }) => forward(params.arguments, params.name).then(
  (answer) => ({ content: [{ type: 'text', text: JSON.stringify(answer) }] }),
  (error) => ({ isError: true, content: [{ type: 'text', text: error.message }] }),
));
await server.connect(new StdioServerTransport());`;

const servers = [];
afterAll(() => {
  for (const server of servers) server.close().closeAllConnections();
});

async function serve(provider) {
  async function answer(call) {
    provider.calls.push(call);
    return typeof provider.answer === 'function' ? provider.answer(call.request) : provider.answer;
  }
  async function serveMcp(request, response) {
    const mcp = new Server({ name: 'fixture', version: '1' }, { capabilities: { tools: {} } });
    mcp.setRequestHandler(CallToolRequestSchema, async ({ params }) => ({
      content: [],
      structuredContent: await answer({ request: params.arguments, tool: params.name, headers: request.headers }),
    }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  }
  const server = createServer(async (request, response) => {
    if (request.url === '/mcp') return serveMcp(request, response);
    const body = await json(request);
    await answer(request.url === '/forwarded' ? body : { request: body, headers: request.headers }).then(
      (output) => response.end(JSON.stringify(output)),
      (error) => response.writeHead(500).end(error.message),
    );
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

/**
 * A real provider, in a new folder under `dir`. `answer` is its output, or a function of the request that may throw or
 * never return; it can be replaced later. `calls` lists `{request, tool?, env?, headers?}`. A writer comes reviewed.
 *
 *     useWorld(async ({ dir }) => ({ config: configOf(await provide(dir, 'effect', { summary: 'Deployed' })) }));
 */
export async function provide(dir, capability, answer, options = {}) {
  const { way = 'command', name = `acme/${capability}-${way}`, program } = options;
  const { scopes = [capability === 'effect' ? 'staging' : 'acme/shop'] } = options;
  const folder = await mkdtemp(join(dir, 'provider-'));
  const provider = {
    name,
    way,
    folder,
    answer,
    calls: [],
    async write(file, text) {
      await mkdir(dirname(join(folder, file)), { recursive: true });
      await writeFile(join(folder, file), text);
    },
    /** Writes a conformance report for its files as they are now. */
    async review(changes = {}) {
      const config = controlSchema.parse({ repos: ['acme/shop'], ...configOf(provider) });
      const { digests } = (await listProviders(config)).find((each) => each.name === name);
      const report = {
        provider: name,
        reviewed_by: 'maintainer',
        manifest_sha256: digests.manifest,
        implementation_sha256: digests.implementation,
        confirmed: { idempotency: 'Called twice', scope: 'Read the code', reporting: 'Cut the line' },
      };
      await provider.write('conformance.yaml', stringify({ ...report, ...changes }));
    },
  };
  const host = await serve(provider);
  const main = { command: 'node', args: ['main.mjs'] };
  const reach = {
    plugin: { plugin: '.' },
    stdio: { command: ['node', 'main.mjs'], files: ['main.mjs'] },
    http: { url: `http://${host}/mcp`, files: ['main.mjs'] },
    command: { command: ['node', 'main.mjs'], files: ['main.mjs'] },
    service: { url: `http://${host}/`, files: ['main.mjs'] },
  }[way];
  await provider.write('main.mjs', program ?? forwarder(`http://${host}`) + (way === 'command' ? COMMAND : MCP_SERVER));
  if (way === 'plugin') {
    await provider.write('.codex-plugin/plugin.json', JSON.stringify({ name: 'fixture', mcpServers: './.mcp.json' }));
    await provider.write('.mcp.json', JSON.stringify({ mcpServers: { fixture: { ...main, cwd: '.' } } }));
  }
  const capabilities = { [capability]: { scopes, tool: WAYS[way] === 'cli' ? undefined : `do_${capability}` } };
  const manifest = { name, class: WAYS[way], capabilities, ...reach, hosts: [host], ...options.manifest };
  await provider.write('provider.yaml', stringify(manifest));
  provider.grant = {
    manifest: join(folder, 'provider.yaml'),
    allow: { [capability]: scopes },
    hosts: [host],
    ...(capability === 'effect' && { conformance: join(folder, 'conformance.yaml') }),
    ...options.grant,
  };
  if (capability === 'effect') await provider.review();
  return provider;
}

/** The part of control.yaml that installs them. Add `native: false` to its `providers` to reach a reviewer from Codex. */
export function configOf(...providers) {
  const needsSdk = providers.some(({ way }) => way === 'plugin' || way === 'stdio');
  return {
    providers: { installed: Object.fromEntries(providers.map(({ name, grant }) => [name, grant])) },
    ...(needsSdk && { sandbox: { read_paths: [MODULES] } }),
  };
}
