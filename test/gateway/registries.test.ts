import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { maskStream } from '../../adapters/gateway/mask.ts';
import { companyCertificate, startTlsFront, trust } from '../support/company.ts';
import { replyTo, useGateways } from './harness.ts';

const TOKEN = 'planted-registry-token';
const { open, upstream, closing } = useGateways();
const registryAt = (url, token = TOKEN) => ({
  name: 'company',
  url,
  authorization: `Bearer ${token}`,
  secrets: [token],
});

/** A registry under TLS at /npm. `ask` goes through the gateway, and trusts only what a sandbox is given. */
async function setUp({ answer = (_request, response) => response.end('ok'), trusted = true, options } = {}) {
  const identity = await companyCertificate();
  if (trusted) closing(trust(identity));
  const server = await upstream(answer);
  const host = `localhost:${closing(await startTlsFront(identity, server.port)).port}`;
  const { gateway, send } = await open({ registries: [registryAt(`https://${host}/npm`)], ...options?.(host) });
  const ca = readFileSync(join(gateway.certificates, 'extra.pem'));
  async function ask(path, how = {}) {
    const [reply, socket] = await once(send({ method: 'CONNECT', path: host }), 'connect');
    if (reply.statusCode !== 200) return { status: reply.statusCode };
    const createConnection = () => connect({ socket, ca, host: 'localhost' });
    return replyTo(request({ createConnection, path, ...how }).end());
  }
  const seen = () => server.requests.map(({ method, url, headers }) => `${method} ${url} ${headers.authorization}`);
  return { gateway, server, host, ask, seen };
}

const OUTSIDE = [
  ...['/', '/npm-private/a', '/npm/../admin', '/npm/%2e%2e/admin', '/npm/..%2fadmin', '/npm/%252e%252e/admin'],
  ...['/npm/..;/admin', '/npm\\..\\admin', '/npm/a%5c..%5c..%5cadmin', '//other/npm/a', '/NPM/a'],
];
const WRITES = ['POST', 'PUT', 'DELETE', 'PATCH'];

test("reading under the URL gets the token, in place of the sandbox's own", async () => {
  const { ask, seen, server, host, gateway } = await setUp();
  const headers = { authorization: 'Bearer mine', host: 'elsewhere', 'x-http-method-override': 'DELETE' };
  expect(await ask('/npm/@acme%2fa..b?x=1', { headers })).toMatchObject({ status: 200, body: 'ok' });
  await ask('/other/../npm', { method: 'HEAD' });

  expect(seen()).toEqual([`GET /npm/@acme%2fa..b?x=1 Bearer ${TOKEN}`, `HEAD /npm Bearer ${TOKEN}`]);
  expect(server.requests[0].headers.host).toBe(host);
  expect(server.requests[0].headers).not.toHaveProperty('x-http-method-override');
  expect([gateway.faults(), gateway.refusedHosts()]).toEqual([[], []]);
});

test('writing, and reading outside the URL, are refused', async () => {
  const { ask, seen, gateway } = await setUp();
  for (const method of WRITES) expect((await ask('/npm/a', { method })).status).toBe(403);
  expect(gateway.faults()).toEqual([]);
  for (const path of OUTSIDE) expect([path, (await ask(path)).status]).toEqual([path, 403]);

  expect(seen()).toEqual([]);
  expect(gateway.faults()).toEqual([expect.stringContaining('sandbox.allow_hosts')]);
});

test('on a host that is also allowed they pass, without the token', async () => {
  const { ask, server } = await setUp({ options: (host) => ({ allowHosts: [host] }) });
  for (const method of WRITES) await ask('/npm/a', { method });
  for (const path of OUTSIDE) await ask(path);

  expect(server.requests).toHaveLength(WRITES.length + OUTSIDE.length);
  expect(JSON.stringify(server.requests)).not.toContain(TOKEN);
});

test('a redirect is left to the client, and the token does not follow it', async () => {
  const answer = ({ url }, response) =>
    response.writeHead(url === '/npm/a' ? 302 : 200, { location: '/blob?s=1' }).end();
  const { ask, seen } = await setUp({ answer });
  const { headers } = await ask('/npm/a');
  expect((await ask(headers.location)).status).toBe(200);
  expect(seen()).toEqual([`GET /npm/a Bearer ${TOKEN}`, 'GET /blob?s=1 undefined']);
});

test('of two registries on one host, each request gets the token of the narrower', async () => {
  const options = (host) => ({
    registries: [registryAt(`https://${host}`, 'wide'), registryAt(`https://${host}/a`, 'a')],
  });
  const { ask, seen } = await setUp({ options });
  for (const path of ['/a/x', '/ab']) await ask(path);
  expect(seen()).toEqual(['GET /a/x Bearer a', 'GET /ab Bearer wide']);
});

test('a registry that repeats the token, or starts a session, gives the sandbox neither', async () => {
  const answer = ({ headers }, response) =>
    response.writeHead(200, { 'x-seen': headers.authorization, 'set-cookie': 'session=1' }).end(headers.authorization);
  const reply = await (await setUp({ answer })).ask('/npm/auth');
  const starred = `Bearer ${'*'.repeat(TOKEN.length)}`;
  expect(reply).toMatchObject({ body: starred, headers: { 'x-seen': starred } });
  expect(reply.headers).not.toHaveProperty('set-cookie');
});

test('a token is found across chunks, and other bytes pass unchanged', async () => {
  const around = (middle) => Buffer.concat([Buffer.from([0xff, 0, 0xc3]), Buffer.from(middle), Buffer.from([0x80])]);
  const chunks = [...around(TOKEN)].map((byte) => Buffer.from([byte]));
  expect(await buffer(maskStream(chunks, [TOKEN]))).toEqual(around('*'.repeat(TOKEN.length)));
});

test('an unknown authority gets no token, and the answer is one that clients do not retry', async () => {
  const { ask, seen, gateway, host } = await setUp({ trusted: false });
  expect(await ask('/npm/a')).toMatchObject({ status: 424, body: expect.stringContaining('ca_file') });
  expect(gateway.faults()).toEqual([expect.stringMatching(`^The certificate of ${host} .* Set ca_file`)]);
  expect(seen()).toEqual([]);
});

test('a refused token is named', async () => {
  const { ask, gateway } = await setUp({ answer: (_request, response) => response.writeHead(401).end() });
  expect((await ask('/npm/a')).status).toBe(401);
  expect(gateway.faults()).toEqual([expect.stringContaining('answered 401 to the token of registries.company')]);
});

test("Control's own listener is refused even as a registry", async () => {
  const { ask, seen } = await setUp({ options: (host) => ({ forbidden: [host] }) });
  expect([(await ask('/npm/a')).status, seen()]).toEqual([403, []]);
});

test('a registry without TLS gets its token too', async () => {
  const server = await upstream((_request, response) => response.end());
  const { send } = await open({ registries: [registryAt(server.url)] });
  await replyTo(send({ path: `${server.url}/a` }));
  expect(server.requests).toMatchObject([{ url: '/a', headers: { authorization: `Bearer ${TOKEN}` } }]);
});
