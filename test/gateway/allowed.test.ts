import { gzipSync } from 'node:zlib';
import { useGateways } from './harness.ts';

const { withModel } = useGateways();
const ok = (_, response) => response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
const URL_ = 'https://example.invalid/a.png';
const INLINE = 'data:image/png;base64,AAAA';
/** A tool's schema and arguments may use any word. */
const SCHEMA = { type: 'object', properties: { url: { type: 'string' } }, default: { url: URL_, type: 'web_search' } };
const said = (...content) => [{ role: 'user', content }];
const result = (...content) => said({ type: 'tool_result', tool_use_id: 't', content });

const EVERY_API = [
  ['model', { model: 'dearer' }],
  ['model', { model: 'm:online' }],
  ['model', { model: ['m'] }],
  ['model', { model: undefined }],
  ['Model', { Model: 'dearer' }],
  ['service_tier', { service_tier: 'priority' }],
  ['service_tier', { service_tier: 'flex' }],
  ['speed', { speed: 'fast' }],
  ['models', { models: ['dearer'] }],
  ['route', { route: 'fallback' }],
  ['plugins', { plugins: [{ id: 'web' }] }],
  ['provider', { provider: { sort: 'throughput' } }],
  ['fallbacks', { fallbacks: [{ model: 'dearer' }] }],
  ['web_search_options', { web_search_options: {} }],
  ['mcp_servers', { mcp_servers: [{ type: 'url', url: URL_ }] }],
  ['container', { container: 'c' }],
  ['background', { background: true }],
  ['constructor', { constructor: 1 }],
  ['tools[0].type', { tools: [{ google_search: {} }] }],
  ['tools[0].type', { tools: [{ type: 'openrouter:web_search' }] }],
];

const REFUSED = {
  'openai-responses': [
    ...['web_search', 'file_search', 'code_interpreter', 'image_generation', 'mcp', 'shell'].map((type) => [
      'tools[0].type',
      { tools: [{ type }] },
    ]),
    ['tools[0].execution', { tools: [{ type: 'tool_search' }] }],
    ['tools[0].tools[0].type', { tools: [{ type: 'namespace', tools: [{ type: 'mcp' }] }] }],
    ['tools[0].Type', { tools: [{ type: 'function', Type: 'web_search' }] }],
    ['input[0].tools[0].type', { input: [{ type: 'additional_tools', tools: [{ type: 'web_search' }] }] }],
    ['input[0].tools[0].type', { input: [{ type: 'tool_search_output', tools: [{ type: 'mcp' }] }] }],
    ['input[0].tools.0.server_url', { input: [{ role: 'user', tools: [{ server_url: URL_ }] }] }],
    ['tool_choice.type', { tool_choice: { type: 'web_search_preview' } }],
    ['prompt', { prompt: { id: 'pmpt_1' } }],
    ['previous_response_id', { previous_response_id: 'resp_1' }],
    ['conversation', { conversation: 'conv_1' }],
    ['reasoning.mode', { reasoning: { mode: 'pro' } }],
    ['input[0].type', { input: [{ id: 'msg_1' }] }],
    ['input[0].content[0].image_url', { input: said({ type: 'input_image', image_url: URL_ }) }],
    ['input[0].content[0].file_url', { input: said({ type: 'input_file', file_url: URL_ }) }],
    ['input[0].content[0].file_id', { input: said({ type: 'input_file', file_id: 'file-1' }) }],
    [
      'input[0].output[0].image_url',
      { input: [{ type: 'function_call_output', output: [{ type: 'input_image', image_url: URL_ }] }] },
    ],
  ],
  'openai-chat': [
    ['n', { n: 8 }],
    ['modalities[1]', { modalities: ['text', 'audio'] }],
    ['search_parameters', { search_parameters: { mode: 'on' } }],
    ['messages[0].content[0].image_url.url', { messages: said({ type: 'image_url', image_url: { url: URL_ } }) }],
    ['messages[0].content[0].image_url', { messages: said({ type: 'image_url', image_url: URL_ }) }],
    ['messages[0].content[0].file.file_data', { messages: said({ type: 'file', file: { file_data: URL_ } }) }],
    ['messages[0].content[0].type', { messages: said({ type: 'video_url', video_url: { url: URL_ } }) }],
  ],
  'anthropic-messages': [
    ...['web_search_20250305', 'web_fetch_20250910', 'code_execution_20250825', 'advisor_20260301'].map((type) => [
      'tools[0].type',
      { tools: [{ type, name: 'tool' }] },
    ]),
    ['inference_geo', { inference_geo: 'us' }],
    ['messages[0].content[0].source.type', { messages: said({ type: 'image', source: { type: 'url', url: URL_ } }) }],
    [
      'messages[0].content[0].content[0].source.type',
      { messages: result({ type: 'document', source: { type: 'file', file_id: 'f' } }) },
    ],
    [
      'system[0].source.content[0].source.type',
      {
        system: [
          { type: 'document', source: { type: 'content', content: [{ type: 'image', source: { type: 'url' } }] } },
        ],
      },
    ],
    [
      'messages[0].content[0].tool.definition.type',
      {
        messages: said({
          type: 'tool_addition',
          tool: { type: 'tool_definition', definition: { type: 'mcp_toolset' } },
        }),
      },
    ],
  ],
};

const ALLOWED = {
  'openai-responses': {
    service_tier: 'default',
    previous_response_id: null,
    tools: [{ type: 'function', name: 'web_search', parameters: SCHEMA }],
    input: [
      ...said({ type: 'input_text', text: URL_ }, { type: 'input_image', image_url: INLINE }),
      { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm' }], content: null, encrypted_content: 'x' },
      { type: 'function_call', name: 'fetch', arguments: JSON.stringify({ url: URL_ }), something_new: 1 },
    ],
  },
  'openai-chat': {
    service_tier: 'auto',
    tools: [{ type: 'function', function: { name: 'web_search', parameters: SCHEMA } }],
    messages: [
      ...said({ type: 'text', text: URL_ }, { type: 'image_url', image_url: { url: INLINE } }),
      { role: 'assistant', content: null, reasoning_details: [{ type: 'reasoning.encrypted', data: 'x' }] },
    ],
  },
  'anthropic-messages': {
    service_tier: 'standard_only',
    tools: [{ name: 'web_search', input_schema: SCHEMA }],
    messages: [
      { role: 'assistant', content: [{ type: 'tool_use', id: 't', name: 'fetch', input: { url: URL_ } }] },
      ...result({ type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } }),
    ],
  },
};

describe.each(Object.keys(REFUSED))('%s', (api) => {
  test.each([...EVERY_API, ...REFUSED[api]])('refuses %s in %j', async (path, body) => {
    const { upstream, model, call } = await withModel(ok, { api });
    const reply = await call(body);
    const error = { type: 'invalid_request_error', message: expect.stringContaining(` ${path}`) };
    expect(reply.status).toBe(400);
    expect(JSON.parse(reply.body)).toEqual(
      api === 'anthropic-messages' ? { type: 'error', error } : { error: { ...error, param: path, code: null } },
    );
    expect(reply.body).toContain('It allows only ');
    expect([upstream.requests, model.totals, model.faults]).toEqual([[], [], []]);
  });

  test("passes each listed model, the agent's own tools and inline content unchanged", async () => {
    const { upstream, call } = await withModel(ok, { api, prices: { m: undefined, small: undefined } });
    const bodies = ['m', 'small'].map((model) => ({ ...ALLOWED[api], model }));
    for (const body of bodies) expect(await call(body)).toMatchObject({ status: 200 });
    expect(upstream.requests.map(({ body }) => JSON.parse(body))).toEqual(bodies);
    expect(JSON.parse((await call({ model: 'large' })).body).error.message).toContain('It allows only "m", "small"');
  });

  test('the endpoint reads what was checked, when a key comes twice or the body is compressed', async () => {
    const { upstream, call } = await withModel(ok, { api });
    expect((await call(Buffer.from('{"model":"m","mod\\u0065l":"dearer"}'))).status).toBe(400);
    expect((await call(gzipSync('{"model":"dearer"}'), { headers: { 'content-encoding': 'gzip' } })).status).toBe(400);
    await call(Buffer.from('{"model":"dearer","model":"m"}'));
    expect(upstream.requests.map(({ body }) => body)).toEqual(['{"model":"m"}']);
  });
});

test.each([
  { headers: { 'anthropic-beta': 'interleaved-thinking-2025-05-14, context-1m-2025-08-07' } },
  { headers: { 'anthropic-beta': ['effort-2025-11-24', 'fast-mode-2026-02-01'] } },
  { headers: { 'openai-beta': 'assistants=v2' } },
  { path: '/v1/messages?beta=true&model=dearer' },
  { path: '/v1/messages?beta=true?model=dearer' },
])('refuses %j', async (how) => {
  const { upstream, call } = await withModel(ok, { api: 'anthropic-messages' });
  expect(await call({}, how)).toMatchObject({ status: 400, body: expect.stringContaining('It allows only') });
  expect(upstream.requests).toEqual([]);
});

test('a header that could choose a route is dropped, and the routes beside the main one have its rules', async () => {
  const { upstream, call } = await withModel(ok);
  await call({}, { headers: { 'x-codex-routing-hint': 'tier=priority', 'x-codex-turn-state': 'kept' } });
  expect((await call({ model: 'dearer' }, { path: '/v1/responses/compact' })).status).toBe(400);
  expect(upstream.requests).toMatchObject([{ headers: { 'x-codex-turn-state': 'kept' } }]);
  expect(upstream.requests[0].headers['x-codex-routing-hint']).toBeUndefined();
});
