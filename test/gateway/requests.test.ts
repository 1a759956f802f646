import { existsSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { MAX_REQUEST_BYTES } from '../../adapters/gateway/model-request.ts';
import { replyTo, useGateways } from './harness.ts';
import { KEY } from './upstream.ts';

const { open, withModel } = useGateways();
const ok = (_, response) =>
  response.writeHead(200, { 'content-type': 'application/json', 'set-cookie': 'a=b' }).end('{}');
const AGENT_HEADERS = {
  authorization: 'Bearer theirs',
  'x-api-key': 'theirs',
  cookie: 'theirs',
  'openai-project': 'theirs',
};

test.each([
  ['openai-responses', '/v1/', '/v1/responses', { authorization: `Bearer ${KEY}` }],
  ['openai-chat', '/api?api-version=1', '/api/chat/completions?api-version=1', { authorization: `Bearer ${KEY}` }],
  ['anthropic-messages', '', '/v1/messages', { 'x-api-key': KEY, 'anthropic-version': '2023-06-01' }],
  ['anthropic-messages', '/v1', '/v1/messages', { 'x-api-key': KEY }],
])("%s at '%s' gets the real key and none of the agent's", async (api, path, url, headers) => {
  const { upstream, call } = await withModel(ok, { api, path });
  const reply = await call({}, { headers: { ...AGENT_HEADERS, 'anthropic-beta': 'effort-2025-11-24' } });
  expect(upstream.requests).toMatchObject([{ url, headers: { ...headers, 'anthropic-beta': 'effort-2025-11-24' } }]);
  expect(JSON.stringify(upstream.requests[0].headers)).not.toContain('theirs');
  expect(reply.headers['set-cookie']).toBeUndefined();
});

test('a chat stream is made to report its usage', async () => {
  const { upstream, call } = await withModel(ok, { api: 'openai-chat' });
  await call({ stream: true, stream_options: { include_usage: false, other: 1 } });
  await call({});
  expect(upstream.requests.map(({ body }) => JSON.parse(body).stream_options)).toEqual([
    { include_usage: true, other: 1 },
    undefined,
  ]);
});

const gzipped = { headers: { 'content-encoding': 'gzip' } };
test.each([
  ["another API's call", 404, () => ({}), { path: '/v1/messages' }],
  ['a call that is no model call', 404, () => ({}), { path: '/v1/files' }],
  ['a path that climbs', 404, () => ({}), { path: '/v1/responses/../files' }],
  ['another method', 404, () => ({}), { method: 'PUT' }],
  ['a background request', 400, () => ({ background: true }), {}],
  ['a compressed background request', 400, () => gzipSync('{"model":"m","background":true}'), gzipped],
  ['a body that is not JSON', 400, () => Buffer.from('{'), {}],
  ['a broken compression', 400, () => Buffer.from('{}'), gzipped],
  ['an unknown compression', 415, () => ({}), { headers: { 'content-encoding': 'constructor' } }],
  ['a body that is too large', 413, () => Buffer.alloc(MAX_REQUEST_BYTES + 1), {}],
  ['a body that unpacks too large', 413, () => gzipSync(Buffer.alloc(MAX_REQUEST_BYTES + 1)), gzipped],
])('%s is refused with %i', async (_, status, body, how) => {
  const { upstream, model, call } = await withModel(ok);
  const reply = await call(body(), how);
  expect(reply.status).toBe(status);
  expect(JSON.parse(reply.body).error.message).toMatch(/\w+ \w+/);
  expect(upstream.requests).toEqual([]);
  expect(model.totals).toEqual([]);
});

test.each(['short', 'long'.repeat(50)])(
  'without a model, calls are refused; closing leaves no file (%#)',
  async (subfolder) => {
    const { gateway, socketDir, send } = await open({}, subfolder);
    expect((await replyTo(send({ method: 'POST', path: '/v1/responses' }, '{}'))).status).toBe(403);
    expect(readdirSync(socketDir)).toHaveLength(2);
    await gateway.close();
    expect(readdirSync(socketDir)).toEqual([]);
    expect(existsSync(dirname(gateway.socketPath))).toBe(dirname(gateway.socketPath) === socketDir);
  },
);
