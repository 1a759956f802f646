import { type ScriptedModel, startScriptedModel } from '../../simulator/model/scripted-model.ts';
import { eventually } from '../support/eventually.ts';

let model: ScriptedModel;
afterEach(() => model.close());

const headers = { authorization: 'Bearer key' };
const listModels = () => fetch(`${model.url}/models`, { headers });
const post = (path, fields, signal) =>
  fetch(`${model.url}${path}`, {
    method: 'POST',
    headers,
    signal,
    body: JSON.stringify({
      model: 'm',
      stream: true,
      input: 'Hi',
      messages: [{ role: 'user', content: 'Hi' }],
      ...fields,
    }),
  });

test('a revoked key and an outage refuse everything, and never reach the script', async () => {
  model = await startScriptedModel({ key: 'key', script: () => ({ say: 'Hello' }) });
  expect((await listModels()).status).toBe(200);

  model.outage({ status: 429, retryAfter: 7 });
  const limited = await listModels();
  expect([limited.status, limited.headers.get('retry-after')]).toEqual([429, '7']);
  model.outage(undefined);
  model.setKey('another');
  expect((await post('/responses')).status).toBe(401);

  expect(model.calls).toEqual([]);
  expect(model.refusals.map(({ status }) => status)).toEqual([429, 401]);
});

const properties = { status: { type: 'string' }, summary: { type: 'string' } };
const schema = { type: 'object', additionalProperties: false, required: ['status', 'summary'], properties };

test.each([
  [{ ...schema, required: ['status'] }, 'must require "summary"'],
  [{ ...schema, additionalProperties: true }, 'additionalProperties'],
  [{ ...schema, properties: { status: { type: 'array', items: { type: 'object' } } } }, '#/properties/status/items'],
  [{ type: 'string' }, 'the root'],
])('a schema that strict mode forbids is refused (%#)', async (loose, problem) => {
  model = await startScriptedModel({ key: 'key', script: () => ({ say: 'Hello' }) });
  const response = await post('/responses', { text: { format: { type: 'json_schema', strict: true, schema: loose } } });
  expect(response.status).toBe(400);
  expect((await response.json()).error.message).toContain(problem);
});

test.each(['/responses', '/chat/completions', '/messages'])(
  'an endless reply on %s ends when the client leaves',
  async (path) => {
    model = await startScriptedModel({ key: 'key', script: () => ({ endless: true }) });
    let bytes = 0;
    for await (const chunk of (await post(path)).body) {
      bytes += chunk.length;
      if (bytes > 200_000) break;
    }
    await model.calls[0].closed;
    expect(bytes).toBeGreaterThan(200_000);
    expect(model.calls[0]).toMatchObject({ prompts: ['Hi'], tokens: 0 });
  },
);

test('a reply that comes after the client left reports no tokens', async () => {
  model = await startScriptedModel({ key: 'key', script: (call) => call.closed.then(() => ({ say: 'Late' })) });
  const leaving = new AbortController();
  const request = post('/responses', {}, leaving.signal);
  await eventually(() => expect(model.calls).toHaveLength(1));
  leaving.abort();
  await expect(request).rejects.toMatchObject({ name: 'AbortError' });
  await eventually(() => expect(model.calls[0]).toMatchObject({ reply: { say: 'Late' }, tokens: 0 }));
});
