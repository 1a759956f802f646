import { useGateways } from './harness.ts';
import { KEY, sse, streaming } from './upstream.ts';

const { upstream: startUpstream, withModel } = useGateways();
const failing =
  (status, headers = {}, message = 'No\ngood') =>
  (_, response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error: { message } }));
const DELTA = { type: 'response.output_text.delta', delta: 'word'.repeat(100) };

test.each([
  [401, 'auth'],
  [403, 'auth'],
  [402, 'credit'],
  [404, 'url'],
  [408, 'outage'],
  [429, 'limit'],
  [500, 'outage'],
  [529, 'outage'],
])('HTTP %i is the fault %s, and costs nothing', async (status, kind) => {
  const { model, call } = await withModel(failing(status));
  expect((await call()).status).toBe(status);
  expect(model).toMatchObject({
    faults: [{ kind, detail: `HTTP ${status}: No good` }],
    totals: [expect.any(Number), 0],
    answers: 0,
    rejections: [],
  });
});

test.each([
  [400, 'Your credit balance is too low to access the API.', ['credit']],
  [429, 'Request too large for this model on tokens per min.', []],
  [403, 'This project does not have access to model gpt-9.', ['model']],
  [404, 'The model `coder` does not exist.', ['model']],
  [401, 'key not allowed to access model. Tried to access gpt-9', ['model']],
  [429, 'You exceeded your current quota. Please retry in 11.5s.', ['limit']],
  [429, 'You exceeded your current quota.', ['credit']],
  [400, 'You have reached your specified API usage limits.', ['credit']],
  [400, 'This organization has been disabled.', ['auth']],
  [400, "[{'type': 'string_type', 'msg': 'Input should be a valid string', 'input': ['Insufficient funds']}]", []],
  [422, '1 validation error [type=dict_type, input_value="a spending limit", input_type=str]', []],
  [500, 'ContextWindowExceededError: the context window is full', []],
])('HTTP %i that says %j gives the faults %j', async (status, message, kinds) => {
  const { model, call } = await withModel(failing(status, {}, message));
  await call();
  expect(model.faults.map(({ kind }) => kind)).toEqual(kinds);
  expect(model.rejections).toHaveLength(1 - kinds.length);
});

test('another 4xx is a rejection, which the agent gets to read', async () => {
  const { model, call } = await withModel(failing(400));
  expect(await call()).toMatchObject({ status: 400, body: '{"error":{"message":"No\\ngood"}}' });
  expect(model).toMatchObject({
    faults: [],
    rejections: [{ detail: 'HTTP 400: No good', isLasting: false }],
    totals: [expect.any(Number), 0],
  });
});

test.each([
  [{ 'retry-after': '7' }, 7000],
  [{ 'retry-after': '7', 'retry-after-ms': '6500' }, 6500],
  [{ 'retry-after': 'Thu, 01 Jan 2015 00:00:00 GMT' }, 0],
  [{ 'retry-after': new Date(Date.now() + 1e9).toUTCString() }, expect.closeTo(1e9, -7)],
  [{ 'retry-after': '-1' }, undefined],
])('Retry-After is read (%#)', async (headers, expected) => {
  const { model, call } = await withModel(failing(429, headers));
  await call();
  expect(model.faults[0].retryAfterMs).toEqual(expected);
});

test.each([
  ['Please try again in 11s.', 11_000],
  ['Please try again in 1.898s. Visit the docs.', 1898],
  ['Please try again in 28ms.', 28],
  ['Please try again in 1m12.5s.', 72_500],
  ['Please try again in 2h3m0s.', 7_380_000],
  ['Please retry after 6 seconds or upgrade.', 6000],
  ['Try again in 2 minutes.', 120_000],
  ['Please try again in a moment.', undefined],
])('the delay in %j is read', async (message, expected) => {
  const event = { type: 'error', code: 'slow_down', message };
  const { model, call } = await withModel((_, response) => streaming(response).end(sse(event)));
  await call();
  expect(model.faults.map(({ kind, retryAfterMs }) => [kind, retryAfterMs])).toEqual([['limit', expected]]);
});

test.each([
  ['an error', failing(401, { 'x-request-id': KEY }, `Incorrect key ${KEY}`)],
  ['an error, starred', failing(401, {}, 'Incorrect key sk-re*********456789')],
  ['an error, escaped', (_, response) => response.writeHead(400).end(`{"error":"${KEY.replace('/', '\\/')}"}`)],
  ['a stream', (_, response) => streaming(response).end(sse({ type: 'error', message: `Bad ${KEY}` }))],
  ['a reply with status 200', failing(200, { 'content-type': 'application/json' }, `Bad ${KEY}`)],
])('a key echoed in %s reaches neither the agent nor a report', async (_, answer) => {
  const { model, call } = await withModel(answer);
  const reply = await call();
  expect(reply.body).toContain('[redacted]');
  expect(JSON.stringify([reply, model.faults, model.rejections])).not.toContain('456789');
});

test('a redirect is not followed', async () => {
  const elsewhere = await startUpstream((_, response) => response.end('{}'));
  const { model, call } = await withModel(failing(307, { location: elsewhere.url }));
  expect((await call()).status).toBe(502);
  expect(elsewhere.requests).toEqual([]);
  expect(model.faults).toEqual([{ kind: 'outage', detail: expect.stringContaining('redirect') }]);
});

test('an endpoint that hangs up is an outage, and costs nothing', async () => {
  const { model, call } = await withModel((_, response) => response.destroy());
  expect((await call()).status).toBe(502);
  expect(model).toMatchObject({ faults: [{ kind: 'outage' }], totals: [expect.any(Number), 0] });
});

test.each([
  ['breaks', (response) => response.write(sse(DELTA), () => response.socket.destroySoon())],
  ['ends early', (response) => response.end(sse(DELTA))],
])('a stream that %s is an outage, and keeps its estimate', async (_, finish) => {
  const { model, gateway, call } = await withModel((_, response) => finish(streaming(response)));
  await expect(call()).rejects.toThrow('aborted');
  expect(model.faults).toMatchObject([{ kind: 'outage' }]);
  expect(gateway.tokens()).toBe(107);
});

test('an event without end is an outage, not a growing buffer', async () => {
  const { model, call } = await withModel((_, response) => streaming(response).write(`data: ${'x'.repeat(34e6)}`));
  await expect(call()).rejects.toThrow('aborted');
  expect(model.faults).toMatchObject([{ kind: 'outage' }]);
});

test.each([
  [{ type: 'error', error: { type: 'overloaded_error', message: 'Busy' } }, ['outage'], 0],
  [{ type: 'response.failed', response: { error: { code: 'rate_limit_exceeded', message: 'Slow' } } }, ['limit'], 0],
  [{ type: 'response.failed', response: { error: { code: 'context_length_exceeded', message: 'Long' } } }, [], 1],
  [{ type: 'response.failed', response: { error: { code: 'image_parse_error', message: 'Unreadable' } } }, [], 1],
])(
  'an error inside a stream is classified, and costs nothing before any output (%#)',
  async (event, kinds, rejected) => {
    const { model, gateway, call } = await withModel((_, response) => streaming(response).end(sse(event)));
    expect((await call()).body).toBe(sse(event));
    expect(model.faults.map(({ kind }) => kind)).toEqual(kinds);
    expect(model.rejections).toHaveLength(rejected);
    expect(model.answers).toBe(0);
    expect(gateway.tokens()).toBe(0);
  },
);
