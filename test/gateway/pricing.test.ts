import { once } from 'node:events';
import { Readable } from 'node:stream';
import { CallCost } from '../../adapters/gateway/call-cost.ts';
import { loadPrices } from '../../adapters/prices.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { checkPrices } from '../../operator/cli/first-run/model-checks.ts';
import { eventually } from '../support/eventually.ts';
import { useGateways } from './harness.ts';
import { sse, streaming } from './upstream.ts';

const { withModel } = useGateways();
const PRICE = { input: 2, cached_input: 0.2, cache_write: 2.5, cache_write_1h: 4, output: 10 };
const prices = { m: PRICE };
/** With its JSON, 10,000 tokens: $0.02. */
const LONG = { stream: true, input: 'x'.repeat(39_962) };
const reporting = (usage) => (_, response) => response.end(JSON.stringify({ usage }));
const completed = (usage) => sse({ type: 'response.completed', response: { usage } });

describe('a request is priced', () => {
  const details = { cached_tokens: 600_000, cache_write_tokens: 300_000 };
  const anthropic = { input_tokens: 100_000, cache_read_input_tokens: 600_000, cache_creation_input_tokens: 300_000 };
  const proxied = { cache_read_input_tokens: 600_000, cache_creation_input_tokens: 300_000, completion_tokens: 1000 };
  test.each([
    ['openai-responses', { input_tokens: 1e6, input_tokens_details: details, output_tokens: 1000 }, 1.08],
    ['openai-chat', { prompt_tokens: 1e6, prompt_tokens_details: details, completion_tokens: 1000 }, 1.08],
    ['openai-chat', { prompt_tokens: 1e6, prompt_cache_hit_tokens: 900_000, completion_tokens: 1000 }, 0.39],
    ['openai-chat', { prompt_tokens: 1000, completion_tokens: 1000, total_tokens: 101_000 }, 1.002],
    ['openai-chat', { ...proxied, prompt_tokens: 1e6, total_tokens: 1_001_000 }, 1.08],
    ['openai-chat', { ...proxied, prompt_tokens: 1e6, input_tokens: 100_000 }, 1.08],
    ['openai-chat', { ...proxied, prompt_tokens: 100_000, total_tokens: 101_000 }, 1.08],
    ['openai-chat', { ...proxied, prompt_tokens: 1e6, total_tokens: 1_901_000 }, 2.88],
    ['anthropic-messages', { ...anthropic, output_tokens: 1000 }, 1.08],
    [
      'anthropic-messages',
      { ...anthropic, cache_creation: { ephemeral_1h_input_tokens: 200_000 }, output_tokens: 1000 },
      1.38,
    ],
  ])('on %s with %j', async (api, usage, usd) => {
    const { model, call } = await withModel(reporting(usage), { api, prices });
    await call({});
    expect(model.usd).toBeCloseTo(usd, 6);
  });

  test('for the model that it named, and at the tier of its own input', async () => {
    const tiered = { ...PRICE, tiers: [{ above: 200_000, input: 4, output: 20 }] };
    const { model, call } = await withModel(
      ({ body }, response) =>
        reporting({ input_tokens: JSON.parse(body).metadata, output_tokens: 1000 })(body, response),
      { prices: { m: tiered, small: { input: 1, output: 1 }, unknown: undefined } },
    );
    const costOf = async (name, metadata) => {
      const before = model.usd;
      await call({ model: name, metadata });
      return Number((model.usd - before).toFixed(6));
    };
    expect([await costOf('m', 200_000), await costOf('m', 200_000), await costOf('m', 250_000)]).toEqual([
      0.41, 0.41, 1.02,
    ]);
    expect([await costOf('small', 9000), await costOf('unknown', 9000)]).toEqual([0.01, 0]);
  });
});

describe('the money budget', () => {
  test('refuses a request whose input alone would cross it', async () => {
    const { upstream, model, call } = await withModel(reporting({}), { prices, usdLimit: 0.019 });
    expect(await call(LONG)).toMatchObject({ status: 402, body: expect.stringContaining('budget.usd_per_issue') });
    expect(model).toMatchObject({ totals: [], overrun: { limit: 'usd_per_issue', refusedUsd: 0.02 } });
    expect(upstream.requests).toEqual([]);
  });

  test('counts input that asks to be cached at the rate for writing it', async () => {
    const { model, call } = await withModel(reporting({}), { api: 'anthropic-messages', prices, usdLimit: 0.03 });
    await call({ system: LONG.input, cache_control: { type: 'ephemeral', ttl: '1h' } });
    expect(model.overrun.refusedUsd).toBeCloseTo(0.04, 3);
  });

  test('cuts a stream as it crosses, and charges what passed', async () => {
    const delta = sse({ type: 'response.output_text.delta', delta: 'word'.repeat(100) });
    const { upstream, model, call } = await withModel(
      (_, response) => Readable.from(Array(10_000).fill(delta)).pipe(streaming(response)),
      { prices, usdLimit: 2 },
    );
    await expect(call(LONG)).rejects.toThrow('aborted');
    await upstream.requests[0].closed;
    expect(model.overrun).toEqual({ limit: 'usd_per_issue' });
    expect(model.usd).toBeGreaterThanOrEqual(2);
    expect(model.usd).toBeLessThan(2.5);
  });

  test('is not passed by parallel calls whose output shows only at their end', async () => {
    const answer = (_, response) => streaming(response).end(completed({ input_tokens: 1, output_tokens: 40_000 }));
    const { upstream, model, call } = await withModel(answer, { prices, usdLimit: 1 });
    await Promise.allSettled(Array.from({ length: 12 }, () => call()));
    expect(upstream.requests).toHaveLength(3);
    expect(model.usd).toBeCloseTo(1.2);
  });

  test('lets calls run side by side while it has room', async () => {
    const { upstream, begin } = await withModel(() => {}, { prices, usdLimit: 25 });
    for (let count = 0; count < 8; count++) begin().on('error', () => {});
    await eventually(() => expect(upstream.requests).toHaveLength(8));
  });

  test('has a request stored before it is sent, and refuses it if another session took the rest meanwhile', async () => {
    const { upstream, model, call } = await withModel(reporting({}), { prices, usdLimit: 1 });
    const stored = [];
    model.account.settle = async () => {
      stored.push(model.usd);
      model.usdLimit = 0.01;
    };
    expect((await call(LONG)).status).toBe(402);
    expect([stored, model.usd, upstream.requests]).toEqual([[0.02], 0, []]);
  });

  test('counts a message that calls itself an image as the text that it is', async () => {
    const { call } = await withModel(reporting({}), { api: 'openai-chat', prices, usdLimit: 0.019 });
    expect((await call({ messages: [{ role: 'user', type: 'image', content: LONG.input }] })).status).toBe(402);
  });

  test('is not fooled by text that is dressed as an image', async () => {
    const { call } = await withModel(reporting({}), { prices, usdLimit: 0.019 });
    const image = { type: 'input_image', image_url: `data:image/png;base64,${LONG.input}` };
    expect((await call({ tools: [{ type: 'function', parameters: { content: [image] } }] })).status).toBe(402);
  });

  test('charges all that an abandoned call could write, when it is not streamed', async () => {
    const { upstream, model, begin } = await withModel(() => {}, { prices });
    const sent = begin({ max_output_tokens: 50_000 }).on('error', () => {});
    await eventually(() => expect(upstream.requests).toHaveLength(1));
    sent.destroy();
    await eventually(() => expect(model.usd).toBeCloseTo(0.5, 3));
  });

  test('charges a stream that the agent abandons', async () => {
    const { upstream, model, begin } = await withModel((_, response) => streaming(response).write(':\n\n'), { prices });
    const [reply] = await once(begin(LONG), 'response');
    reply.destroy();
    await upstream.requests[0].closed;
    expect(model.usd).toBeGreaterThanOrEqual(0.02);
  });
});

test.each([
  ['cut', {}, 0.002 + 0.03],
  ['whole', { isFinal: true }, 0.002],
])("a minute's silence in a call that is %s", (_, parts, usd) => {
  const clock = import.meta.jest.spyOn(performance, 'now').mockReturnValue(0);
  const cost = new CallCost({ input: { tokens: 1000 }, maxOutput: 128_000, isStreamed: true }, PRICE, () => {});
  cost.set(1000, parts);
  clock.mockReturnValue(60_000);
  cost.close();
  clock.mockRestore();
  expect(cost.spent.usd).toBeCloseTo(usd, 6);
});

describe('prices', () => {
  async function priceAt(url, model, own = {}) {
    const endpoints = { openai: { url, api: 'openai-responses' } };
    return (await loadPrices(controlSchema.parse({ repos: ['acme/shop'], endpoints, prices: own })))('pi', model);
  }
  const PROXY = 'http://127.0.0.1:1/v1';

  test("are the maker's behind a proxy, with the cache and the tiers", async () => {
    expect(await priceAt(PROXY, 'gpt-5.5')).toMatchObject({
      ...{ input: 5, cached_input: 0.5, cache_write: 5, output: 30 },
      tiers: [{ above: 272_000, input: 10, cached_input: 1, output: 45 }],
    });
    expect(await priceAt(PROXY, 'claude-opus-5-20260101')).toMatchObject({ cache_write: 6.25, cache_write_1h: 10 });
    expect(await priceAt(PROXY, 'gpt-5-pro')).toMatchObject({ input: 15, cached_input: 15 });
  });

  test("are the endpoint's provider's, and the dearest when that is unknown", async () => {
    const at = async (url) => (await priceAt(url, 'openai/gpt-oss-120b')).output;
    const [groq, router, unknown] = [
      await at('https://api.groq.com/openai/v1'),
      await at('https://openrouter.ai/api/v1'),
      await at(PROXY),
    ];
    expect(groq).not.toBe(router);
    expect(unknown).toBeGreaterThanOrEqual(Math.max(groq, router));
  });

  test("are the maker's at a provider that passes them on and lists less", async () => {
    expect(await priceAt('https://gateway.ai.cloudflare.com/v1/a/b/openai', 'gpt-5.5')).toEqual(
      await priceAt(PROXY, 'gpt-5.5'),
    );
  });

  test("are the operator's where given, and unknown for a router or an unlisted model", async () => {
    expect(await priceAt(PROXY, 'gpt-5.5', { 'gpt-5.5': { input: 1, output: 2 } })).toEqual({ input: 1, output: 2 });
    expect(await priceAt('https://openrouter.ai/api/v1', 'openrouter/auto')).toBeUndefined();
    expect(await priceAt(PROXY, 'constructor')).toBeUndefined();
  });
});

test('doctor names each model that only the token budgets bound', async () => {
  const check = (settings) => checkPrices(controlSchema.parse({ repos: ['acme/shop'], ...settings }));
  expect(await check({})).toMatchObject({ status: 'ok', detail: expect.stringContaining('$25.00 an Issue') });
  const agents = { pi: { kind: 'pi', model: 'own', extra_models: ['gpt-5.5', 'helper'] } };
  expect(await check({ agents, profiles: { large: { model: 'large' } }, prices: { own: PRICE } })).toMatchObject({
    status: 'warn',
    detail: expect.stringContaining('No price is known for helper, large, so only the token budgets apply'),
  });
});
