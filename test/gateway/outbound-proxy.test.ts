import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:tls';
import { companyCertificate, startProxy, startTlsFront, trust, withVariables } from '../support/company.ts';
import { eventually } from '../support/eventually.ts';
import { freePort } from '../support/ports.ts';
import { replyTo, useGateways } from './harness.ts';

const { open, upstream, closing } = useGateways();
const registryAt = (url) => ({ name: 'company', url, authorization: 'Bearer token', secrets: ['token'] });

/** A server that only the proxy can find, with and without TLS. */
async function setUp(variables = (proxy) => proxy.env) {
  const proxy = closing(await startProxy());
  closing(withVariables({ no_proxy: '', NO_PROXY: '', https_proxy: '', http_proxy: '', ...(await variables(proxy)) }));
  const identity = await companyCertificate('outside.test');
  const server = await upstream((_request, response) => response.end('hello'));
  const { port } = closing(await startTlsFront(identity, server.port));
  return { proxy, identity, server, plain: `outside.test:${server.port}`, secure: `outside.test:${port}` };
}

async function throughTunnel(send, host, tls = {}) {
  const [reply, socket] = await once(send({ method: 'CONNECT', path: host }), 'connect');
  if (reply.statusCode !== 200) return { status: reply.statusCode };
  return replyTo(request({ createConnection: () => connect({ socket, host: 'outside.test', ...tls }) }).end());
}

test("tunnels and plain requests go through the operator's proxy, and loopback does not", async () => {
  const { proxy, identity, server, plain, secure } = await setUp();
  closing(trust(identity));
  const { send, gateway } = await open({ allowHosts: [plain, secure, server.host] });

  expect((await throughTunnel(send, secure)).body).toBe('hello');
  for (const host of [plain, server.host])
    expect((await replyTo(send({ path: `http://${host}/` }))).body).toBe('hello');
  expect((await throughTunnel(send, 'other.test:443')).status).toBe(403);

  expect([[...proxy.hosts], gateway.faults()]).toEqual([['outside.test'], []]);
  expect(server.requests).toHaveLength(3);
  for (const { headers } of server.requests) expect(headers).not.toHaveProperty('proxy-authorization');
});

test('so do the requests to a registry', async () => {
  const { identity, server, plain, secure } = await setUp();
  closing(trust(identity));
  const { send } = await open({ registries: [registryAt(`https://${secure}`), registryAt(`http://${plain}`)] });

  expect((await throughTunnel(send, secure, { rejectUnauthorized: false })).body).toBe('hello');
  expect((await replyTo(send({ path: `http://${plain}/` }))).body).toBe('hello');
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(['Bearer token', 'Bearer token']);
});

test("a tunnel's untrusted certificate is named by the time that the tool fails", async () => {
  const { identity, secure } = await setUp();
  const { send, gateway } = await open({ allowHosts: [secure] });

  await expect(throughTunnel(send, secure)).rejects.toMatchObject({ code: 'UNABLE_TO_VERIFY_LEAF_SIGNATURE' });
  expect(gateway.faults()).toEqual([expect.stringMatching(`^The certificate of ${secure} .* Set ca_file`)]);
  expect((await throughTunnel(send, secure, { ca: identity.authority })).body).toBe('hello');
});

describe.each([
  ['a wrong password', (proxy) => `http://control:wrong@${proxy.host}`, "refused Control's login"],
  ['a proxy that is down', async () => `http://127.0.0.1:${await freePort()}`, 'cannot be reached'],
])('%s', (_, urlOf, words) => {
  test.each([
    ['allowHosts', 'https'],
    ['allowHosts', 'http'],
    ['registries', 'https'],
    ['registries', 'http'],
  ])('is named for %s over %s', async (kind, scheme) => {
    const { secure: host } = await setUp(async (proxy) => ({ [`${scheme}_proxy`]: await urlOf(proxy) }));
    const { send, gateway } = await open({
      [kind]: [kind === 'registries' ? registryAt(`${scheme}://${host}`) : host],
    });

    if (scheme === 'https') await throughTunnel(send, host, { rejectUnauthorized: false });
    else await replyTo(send({ path: `http://${host}/` }));
    await eventually(() => expect(gateway.faults()).toEqual([expect.stringMatching(`^The proxy [\\d.:]+ ${words}`)]));
  });
});
