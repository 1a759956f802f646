import { checkModel } from '../../adapters/gateway/check-model.ts';
import { Retries } from '../../adapters/gateway/retries.ts';
import { MODEL_APIS } from '../../core/model.ts';
import { startScriptedModel } from '../../simulator/model/scripted-model.ts';
import { replyTo, useGateways } from './harness.ts';
import { KEY, recordingModel, sse, streaming } from './upstream.ts';

const { open, closing, upstream } = useGateways();
const PATHS = { 'openai-responses': 'responses', 'openai-chat': 'chat/completions', 'anthropic-messages': 'messages' };
const HELLO = { say: 'Hello' };
const check = (endpoint, model = 'm', signal) => checkModel(endpoint, model, { timeoutMs: 60_000, signal });

/** A gateway to a model that gives these replies, and then the last one for ever. */
async function behindGateway(api, ...replies) {
  const script = () => replies[Math.min(scripted.calls.length, replies.length) - 1];
  const scripted = closing(await startScriptedModel({ key: KEY, script }));
  const model = recordingModel(scripted, { api, path: '' });
  const waits = [];
  model.retry = { backoffMs: 4, onWait: (_fault, ms) => waits.push(ms) };
  const { send, gateway } = await open({ model });
  const prompt = [{ role: 'user', content: 'Hi' }];
  const body = { model: 'm', stream: true, [api === 'openai-responses' ? 'input' : 'messages']: prompt };
  const call = () => replyTo(send({ method: 'POST', path: `/v1/${PATHS[api]}` }, JSON.stringify(body)));
  return { scripted, model, waits, gateway, call };
}

describe.each(MODEL_APIS)('%s', (api) => {
  describe.each([undefined, 'first', 'after-output'])('with the error in the stream: %s', (inStream) => {
    test.each([
      ['no-credit', 'credit'],
      ['spend-limit', 'credit'],
      ['unknown-model', 'model'],
    ])('%s is one fault, and no answer', async (kind, expected) => {
      const { scripted, model, call } = await behindGateway(api, { fail: { kind, inStream } });
      await call();
      expect(model).toMatchObject({ faults: [{ kind: expected }], rejections: [], answers: 0 });
      expect(scripted.calls).toHaveLength(1);
    });

    test.each(['too-long', 'flagged', 'foreign-reasoning'])('%s refuses the conversation', async (kind) => {
      const { model, call } = await behindGateway(api, { fail: { kind, inStream } });
      await call();
      expect(model).toMatchObject({ faults: [], rejections: [{ isLasting: true }], answers: 0 });
    });
  });

  test("a content filter's stop refuses the conversation, and is paid for", async () => {
    const { model, gateway, call } = await behindGateway(api, { filtered: true });
    await call();
    expect(model).toMatchObject({ faults: [], rejections: [{ isLasting: true }], answers: 0 });
    expect(gateway.tokens()).toBe(120);
  });

  test.each([
    ['rate-limit', undefined],
    ['rate-limit', 'first'],
    ['overloaded', 'first'],
    ['timeout', undefined],
  ])('%s (in the stream: %s) is waited out, and the agent sees one clean reply', async (kind, inStream) => {
    const retryAfter = kind === 'rate-limit' ? 0.05 : undefined;
    const failure = { fail: { kind, inStream, retryAfter } };
    const { model, waits, call } = await behindGateway(api, failure, failure, HELLO);
    const { status, body } = await call();
    expect([status, waits]).toEqual([200, retryAfter ? [50, 50] : [1, 2]]);
    expect(body).toContain('Hello');
    expect(body).not.toMatch(/error|failed/);
    expect(body.match(/event: response.created|event: message_start|"delta":\{"role"/g)).toHaveLength(1);
    expect(model).toMatchObject({ faults: [], answers: 1 });
  });

  test.each([
    ['rate-limit', 'limit', 8],
    ['overloaded', 'outage', 3],
  ])('%s without end is given up', async (kind, expected, tries) => {
    const { scripted, model, call } = await behindGateway(api, { fail: { kind, inStream: 'first' } });
    await call();
    expect(scripted.calls).toHaveLength(tries);
    expect(model).toMatchObject({ faults: [{ kind: expected }], answers: 0 });
  });

  test('a failure after output cuts the reply, twice, and is then a fault', async () => {
    const { model, call } = await behindGateway(api, { fail: { kind: 'overloaded', inStream: 'after-output' } });
    const outcomes = [];
    while (model.faults.length === 0) outcomes.push(await call().then(() => 'ended', String));
    expect(outcomes).toEqual([expect.stringContaining('aborted'), expect.stringContaining('aborted'), 'ended']);
  });

  test('the tiny call passes, and tells a wrong model, URL, key and account apart', async () => {
    const scripted = closing(await startScriptedModel({ key: KEY, script: () => HELLO }));
    scripted.serveOnly(['m']);
    const endpoint = { url: scripted.url, api, key: KEY };
    const kindOf = async (change, model) => (await check({ ...endpoint, ...change }, model))?.fault.kind;

    expect(await check(endpoint)).toBeUndefined();
    expect(await kindOf({}, 'gtp-5.5')).toBe('model');
    expect(await kindOf({ url: scripted.url.replace('/v1', '/api') })).toBe('url');
    expect(await kindOf({ url: scripted.siteUrl })).toBe('url');
    expect(await kindOf({ key: 'another' })).toBe('auth');
    scripted.outage({ kind: 'no-credit', inStream: 'after-output' });
    expect(await kindOf({})).toBe('credit');
    expect(scripted).toMatchObject({ checks: [{ api, model: 'm' }], calls: [] });
  });
});

test('a long wait is a fault at once, and the waits of one call are bounded in all', () => {
  const limit = (retryAfterMs) => ({ kind: 'limit', detail: '', retryAfterMs });
  expect(new Retries(2000).next(limit(3_600_000))).toBeUndefined();
  const retries = new Retries(2000);
  expect([1, 2, 3, 4].map(() => retries.next(limit(80_000)))).toEqual([80_000, 80_000, 80_000, undefined]);
});

describe('the tiny call', () => {
  const json = (status, body) => (response) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

  test.each([
    ['a message that names the model', json(422, { detail: "Pick another than 'coder'." }), 'model'],
    ['a dislike of its form', json(400, { error: 'max_output_tokens is too low for coder' }), undefined],
    ['200 with an error', json(200, { error: 'Unexpected endpoint or method. Returning 200 anyway' }), 'url'],
    ["another program's JSON", json(200, { status: 'up' }), 'url'],
    ["another program's text", (response) => response.end('hello'), 'url'],
    ['a hang-up', (response) => response.destroy(), 'outage'],
    ['a stream that ends early', (response) => streaming(response).end(sse({ type: 'response.created' })), 'outage'],
  ])('that meets %s', async (_name, answer, kind) => {
    const failure = await check(recordingModel(await upstream((_, response) => answer(response))).endpoint, 'coder');
    expect([typeof failure.detail, failure.fault?.kind]).toEqual(['string', kind]);
  });

  test('hangs up on a server that ignores its limit', async () => {
    const delta = { type: 'response.output_text.delta', delta: 'word '.repeat(500) };
    const server = await upstream((_, response) => streaming(response).write(sse(delta)));
    expect(await check(recordingModel(server).endpoint)).toBeUndefined();
    await server.requests[0].closed;
  });

  test('rejects when it is aborted', async () => {
    const stop = new AbortController();
    const server = await upstream(() => stop.abort(new Error('stopped')));
    await expect(check(recordingModel(server).endpoint, 'm', stop.signal)).rejects.toThrow('stopped');
  });
});
