import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { eventually } from '../support/eventually.ts';
import { replyTo, useGateways } from './harness.ts';
import { sse, streaming } from './upstream.ts';

const { withModel } = useGateways();
const HUNDRED_TOKENS = 'word'.repeat(100);
/** With its JSON, 4000 bytes. */
const THOUSAND_TOKEN_REQUEST = { model: 'm', stream: true, input: 'x'.repeat(3962) };
const responsesUsage = { input_tokens: 30, input_tokens_details: { cached_tokens: 20 }, output_tokens: 12 };
const chatUsage = { prompt_tokens: 30, completion_tokens: 12, total_tokens: 42 };
const anthropicInput = { input_tokens: 5, cache_creation_input_tokens: 10, cache_read_input_tokens: 15 };
const APIS = [
  {
    api: 'openai-responses',
    start: [{ type: 'response.created', response: { usage: null } }],
    delta: { type: 'response.output_text.delta', delta: HUNDRED_TOKENS },
    end: [{ type: 'response.completed', response: { usage: responsesUsage } }],
    usage: responsesUsage,
  },
  {
    api: 'openai-chat',
    start: [],
    delta: { choices: [{ delta: { content: HUNDRED_TOKENS }, finish_reason: null }], usage: null },
    end: [{ choices: [{ delta: {}, finish_reason: 'stop' }] }, { choices: [], usage: chatUsage }, '[DONE]'],
    usage: chatUsage,
  },
  {
    api: 'anthropic-messages',
    start: [{ type: 'message_start', message: { usage: { ...anthropicInput, output_tokens: 1 } } }],
    delta: { type: 'content_block_delta', delta: { type: 'text_delta', text: HUNDRED_TOKENS } },
    end: [
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 12 } },
      { type: 'message_stop' },
    ],
    usage: { ...anthropicInput, output_tokens: 12 },
  },
];
const [RESPONSES] = APIS;

function endlessly(response, piece, first = '') {
  const pieces = function* () {
    yield first;
    for (let count = 1; ; count++) yield piece(count);
  };
  Readable.from(pieces()).pipe(streaming(response));
}

describe.each(APIS)('$api', ({ api, start, delta, end, usage }) => {
  test('a stream is estimated as it runs, corrected by its usage, and passed on unchanged', async () => {
    let open: ServerResponse;
    const { model, gateway, call } = await withModel(
      (_, response) => {
        open = streaming(response);
        open.write(sse(...start, delta, delta));
      },
      { api },
    );
    const reply = call();
    await eventually(() => expect(gateway.tokens()).toBeGreaterThan(200));
    expect(gateway.tokens()).toBeLessThan(240);
    open.end(sse(...end));
    expect((await reply).body).toBe(sse(...start, delta, delta, ...end));
    expect(model.totals.at(-1)).toBe(42);
    expect(model).toMatchObject({ answers: 1, faults: [], exhaustions: 0 });
    expect(model.traffic).toBeGreaterThan(1);
  });

  test('replies that are not streamed add up, compressed too', async () => {
    const body = JSON.stringify({ text: HUNDRED_TOKENS, usage });
    const { gateway, call } = await withModel(
      (_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(body)),
      { api },
    );
    expect((await call({})).body).toBe(body);
    await call({});
    expect(gateway.tokens()).toBe(84);
  });

  test('an endless stream is cut at the budget, and later calls do not reach the endpoint', async () => {
    const { upstream, model, gateway, call } = await withModel(
      (_, response) => endlessly(response, () => sse(delta), sse(...start)),
      { api, limit: 100_000 },
    );
    await expect(call()).rejects.toThrow('aborted');
    await upstream.requests[0].closed;
    expect(gateway.tokens()).toBeGreaterThanOrEqual(100_000);
    expect(gateway.tokens()).toBeLessThan(120_000);
    expect(await call()).toMatchObject({ status: 402, body: expect.stringContaining('budget') });
    expect(upstream.requests).toHaveLength(1);
    expect(model).toMatchObject({ exhaustions: 1, faults: [] });
  });

  test('a finished reply whose usage spends the budget arrives whole, and the next call is refused', async () => {
    const { model, call } = await withModel((_, response) => streaming(response).end(sse(...start, ...end)), {
      api,
      limit: 40,
    });
    expect((await call()).body).toBe(sse(...start, ...end));
    expect(model.exhaustions).toBe(0);
    expect((await call()).status).toBe(402);
    expect(model.exhaustions).toBe(1);
  });
});

test.each([
  ['usage', (count) => sse({ type: 'response.completed', response: { usage: { total_tokens: count } } })],
  ['unknown events', () => sse({ type: 'something.new' })],
  ['whole items', () => sse({ type: 'response.output_item.done', item: { text: HUNDRED_TOKENS } })],
])('a stream of %s without end is cut too', async (_, piece) => {
  const { model, call } = await withModel((_, response) => endlessly(response, piece), { limit: 500 });
  await expect(call()).rejects.toThrow('aborted');
  expect(model.exhaustions).toBe(1);
});

test('a stream that the agent abandons keeps its estimate, request included', async () => {
  const { upstream, model, gateway, begin } = await withModel((_, response) =>
    streaming(response).write(sse(RESPONSES.delta)),
  );
  const [reply] = await once(begin(THOUSAND_TOKEN_REQUEST), 'response');
  await once(reply, 'data');
  reply.destroy();
  await upstream.requests[0].closed;
  expect(gateway.tokens()).toBe(1100);
  expect(model.faults).toEqual([]);
});

test('a request that is unanswered when the gateway closes keeps its estimate', async () => {
  const { upstream, model, gateway, call } = await withModel(() => {});
  const outcome = call(THOUSAND_TOKEN_REQUEST).catch((error) => error.code);
  await eventually(() => expect(upstream.requests).toHaveLength(1));
  await gateway.close();
  expect(model).toMatchObject({ totals: [1000], faults: [] });
  expect(await outcome).toBe('ECONNRESET');
});

test('a reply that reports no usage, or zeros, keeps its estimate, and an image is not counted as text', async () => {
  const end = { type: 'response.completed', response: { usage: { input_tokens: 0, output_tokens: 0 } } };
  const { gateway, call } = await withModel((_, response) => streaming(response).end(sse(RESPONSES.delta, end)));
  await call({
    input: [
      { role: 'user', content: [{ type: 'input_image', image_url: `data:image/png;base64,${'A'.repeat(1e6)}` }] },
    ],
  });
  expect(gateway.tokens()).toBeGreaterThan(2100);
  expect(gateway.tokens()).toBeLessThan(2200);
});

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['zstd', zstdCompressSync],
])('a request in %s is counted at its real size', async (encoding, compress) => {
  const { upstream, model, call } = await withModel((_, response) => streaming(response).end(sse(...RESPONSES.end)));
  await call(compress(JSON.stringify(THOUSAND_TOKEN_REQUEST)), { headers: { 'content-encoding': encoding } });
  expect(JSON.parse(upstream.requests[0].body)).toEqual(THOUSAND_TOKEN_REQUEST);
  expect(model.totals).toEqual([1000, 42]);
});

test('compaction is counted, and counting tokens is free', async () => {
  const answer = (_, response) => response.end(JSON.stringify({ input_tokens: 9, usage: responsesUsage }));
  const openai = await withModel(answer);
  await openai.call({}, { path: '/v1/responses/compact' });
  expect(openai.gateway.tokens()).toBe(42);
  const anthropic = await withModel(answer, { api: 'anthropic-messages' });
  expect((await anthropic.call({}, { path: '/v1/messages/count_tokens' })).status).toBe(200);
  expect(anthropic.model.totals).toEqual([]);
});

test('parallel calls share the allowance', async () => {
  const { upstream, model, gateway, call } = await withModel(
    (_, response) => streaming(response).end(sse({ type: 'response.completed' })),
    {
      limit: 2500,
    },
  );
  await Promise.allSettled(Array.from({ length: 10 }, () => call(THOUSAND_TOKEN_REQUEST)));
  expect(upstream.requests).toHaveLength(3);
  expect(gateway.tokens()).toBe(3003);
  expect(model.exhaustions).toBe(1);
});

test('calls held back by a request that then fails go ahead', async () => {
  const { model, call } = await withModel((_, response) => response.writeHead(400).end(), { limit: 500 });
  const replies = await Promise.all([1, 2, 3].map(() => call(THOUSAND_TOKEN_REQUEST)));
  expect(replies.map(({ status }) => status)).toEqual([400, 400, 400]);
  expect(model).toMatchObject({ totals: [1000, 0, 1000, 0, 1000, 0], exhaustions: 0 });
});

test('an allowance that shrinks cuts the stream in flight', async () => {
  let open: ServerResponse;
  const { model, begin } = await withModel((_, response) => {
    open = streaming(response);
    open.flushHeaders();
  });
  const [reply] = await once(begin(), 'response');
  model.limit = 50;
  open.write(sse(RESPONSES.delta));
  await expect(text(reply)).rejects.toThrow('aborted');
  expect(model.exhaustions).toBe(1);
});

test('an agent that does not read holds the endpoint back', async () => {
  const piece = sse({ type: 'response.output_text.delta', delta: 'x'.repeat(64 * 1024) });
  const { gateway, begin } = await withModel((_, response) => endlessly(response, () => piece));
  const [reply] = await once(begin(), 'response');
  await eventually(async () => {
    const before = gateway.tokens();
    await sleep(100);
    expect(gateway.tokens()).toBe(before);
  });
  const held = gateway.tokens();
  expect(held * 4).toBeLessThan(8e6);
  reply.on('error', () => {}).resume();
  await eventually(() => expect(gateway.tokens()).toBeGreaterThan(held));
});

test('events split anywhere, with CRLF and no last blank line, are read', async () => {
  const delta = { type: 'response.output_text.delta', delta: 'é\u2028😀' };
  const bytes = Buffer.from(
    sse(delta, ...RESPONSES.end)
      .trimEnd()
      .replaceAll('\n', '\r\n'),
  );
  const { gateway, begin } = await withModel((_, response) =>
    Readable.from([...bytes].map((byte) => Buffer.of(byte))).pipe(streaming(response)),
  );
  expect((await replyTo(begin())).body).toBe(sse(delta, ...RESPONSES.end));
  expect(gateway.tokens()).toBe(42);
});
