import { openGateway } from '../../adapters/gateway/gateway.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { KEY, recordingModel, startUpstream } from '../gateway/upstream.ts';
import { startRegistry } from '../support/npm-registry.ts';
import { LIMITS, sh, useHost } from './host.ts';

const host = useHost();

async function boxBehind(options, driver = 'bubblewrap') {
  const socketDir = host.at('data', 'long'.repeat(40));
  const gateway = host.closing(await openGateway({ socketDir, allowHosts: [], forbidden: [], ...options }));
  return { gateway, box: await host.open({ driver }, { gateway }) };
}

async function repositoryWithRegistry() {
  const registry = host.closing(await startRegistry());
  host.write(
    Object.fromEntries(Object.entries(registry.files).map(([name, text]) => [`data/workspace/${name}`, text])),
  );
  return registry;
}

/** Runs a script in which `ask(options)` makes one HTTP request and prints its status and body, or its error code. */
async function asking(box, script) {
  const ask = `const ask = (options, body) => new Promise((done) => http.request({ host: '127.0.0.1', ...options })
    .on('response', async (reply) => done(reply.statusCode + ' ' + Buffer.concat(await reply.toArray())))
    .on('error', (error) => done(error.code)).end(body)).then(console.log);
    const relay = new URL(process.env.HTTP_PROXY ?? 'http://none').port;`;
  const { output } = await runCommand(
    box,
    ['node', '-e', `${ask}; (async () => { ${script}; process.exit() })()`],
    LIMITS,
  );
  return output.trim().split(/\n+/);
}

test("npm ci installs from an allowed registry on the host's loopback", async () => {
  const registry = await repositoryWithRegistry();
  const { box, gateway } = await boxBehind({ allowHosts: [registry.host] });
  expect(await runCommand(box, ['sh', '-c', 'npm ci && npm test'], LIMITS)).toMatchObject({ exitCode: 0 });
  expect(registry.requests).toHaveLength(1);
  expect(gateway.refusedHosts()).toEqual([]);
});

test('a registry that is not allowed is refused, and named', async () => {
  const registry = await repositoryWithRegistry();
  const { box, gateway } = await boxBehind({});
  expect(await runCommand(box, ['npm', 'ci'], LIMITS)).toMatchObject({
    exitCode: 1,
    output: expect.stringContaining('403'),
  });
  expect(registry.requests).toEqual([]);
  expect(gateway.refusedHosts()).toEqual([registry.host]);
});

test("a client that uses no proxy reaches an allowed port of the host, and neither another nor Temporal's", async () => {
  const [allowed, other, temporal] = await Promise.all(
    [1, 2, 3].map(async () => host.closing(await startUpstream((_, response) => response.end('hello')))),
  );
  const { box } = await boxBehind({
    allowHosts: [`localhost:${allowed.port}`, temporal.host],
    forbidden: [temporal.host],
  });
  expect(
    await asking(box, [allowed, other, temporal].map(({ port }) => `await ask({ port: ${port} })`).join(';')),
  ).toEqual(['200 hello', 'ECONNREFUSED', expect.stringMatching(/^403 .* is Control or Temporal/)]);
  expect([...other.requests, ...temporal.requests]).toEqual([]);
});

test("a repository's tests reach their own server, directly or through the proxy", async () => {
  const { box, gateway } = await boxBehind({});
  const script = `
    await events.once(http.createServer((request, reply) => reply.end(request.url)).listen(3000, '127.0.0.1'), 'listening');
    await ask({ port: 3000, path: '/direct' });
    await ask({ port: relay, path: 'http://localhost:3000/one' });
    await ask({ port: relay, path: 'http://127.0.0.1:3000/two' })`;
  expect(await asking(box, script)).toEqual(['200 /direct', '200 /one', '200 /two']);
  expect(gateway.refusedHosts()).toEqual([]);
});

test.each(['bubblewrap', 'none'])(
  '%s: a model call works directly, as a proxy request and through a tunnel',
  async (driver) => {
    const upstream = host.closing(await startUpstream((_, response) => response.end('{"usage":{"total_tokens":10}}')));
    const { box, gateway } = await boxBehind({ model: recordingModel(upstream) }, driver);
    const script = `
    await ask({ port: relay, agent: false, method: 'POST', path: '/v1/responses' }, '{"model":"m"}');
    await ask({ port: relay, method: 'POST', path: '${box.gatewayUrl}/v1/responses' }, '{"model":"m"}');
    const tunnel = http.request({ host: '127.0.0.1', port: relay, method: 'CONNECT', path: '127.0.0.1:' + relay });
    const [, socket] = await events.once(tunnel.end(), 'connect');
    await ask({ createConnection: () => socket, method: 'POST', path: '/v1/responses' }, '{"model":"m"}')`;
    expect(await asking(box, script)).toEqual(Array(3).fill('200 {"usage":{"total_tokens":10}}'));
    expect(gateway.tokens()).toBe(30);
    expect(upstream.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(await sh(box, 'env')).not.toContain(KEY);
  },
);

test('the relay runs only with a gateway, keeps the exit code, and ignores NODE_OPTIONS', async () => {
  const { box } = await boxBehind({});
  const env = { NODE_OPTIONS: '--require ./missing.js' };
  const result = await runCommand(box, ['sh', '-c', 'cat /proc/[0-9]*/comm; echo $NODE_OPTIONS; exit 3'], {
    ...LIMITS,
    env,
  });
  expect(result).toMatchObject({ exitCode: 3, output: expect.stringMatching(/control-relay.*missing.js/s) });
  expect(await sh(await host.open(), 'cat /proc/[0-9]*/comm; env')).not.toMatch(/relay|proxy/i);
});
