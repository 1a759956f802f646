// What the real agents send, for every model that they treat differently, must pass the gateway's allow-lists.
import { DONE, openRig, PNG, steps } from '../agents/rig.ts';

const drawImage = { run: `echo ${PNG} | base64 -d > a.png` };
const FINISHED = { ended: 'result', value: DONE };

test.each([
  'gpt-5.5',
  'gpt-5.6-sol',
  'gpt-6-sol',
  'gpt-6-luna',
  'gpt-6.1-sol',
  'gpt-6.2-sol',
  'gpt-6.3-astra',
  'gpt-daybreak-blue-latest',
  'unlisted',
])('Codex on %s looks at an image and compacts, at the default tier', async (model) => {
  const replies = [
    drawImage,
    { tool: 'view_image', arguments: { path: 'a.png' }, usage: { input: 2_000_000, output: 1 } },
    { say: 'A summary' },
    { result: DONE },
  ];
  const rig = await openRig('codex', () => replies.shift(), { model });
  expect(await rig.start().end).toEqual(FINISHED);
  expect(rig.model.calls[2].raw).toContain('CONTEXT C');
  expect(rig.model.calls.map(({ raw }) => JSON.parse(raw).service_tier).filter(Boolean)).toEqual([]);
});

test.each([
  ['a listed model is served', ['gpt-6-luna'], ['gpt-6-sol', 'gpt-6-luna'], 'Found it'],
  ['another model is refused, and its lead is told', [], ['gpt-6-sol'], 'It allows only'],
])("Codex's sub-agent on %s", async (_, extra_models, served, told) => {
  const task = { task_name: 'helper', message: 'Look around', fork_turns: 'none', model: 'gpt-6-luna' };
  const lead = [
    { tool: 'spawn_agent', namespace: 'collaboration', arguments: task },
    { tool: 'wait_agent', namespace: 'collaboration', arguments: { timeout_ms: 20_000 } },
    { result: DONE },
  ];
  const script = ({ prompts }) => (prompts[0] === 'Start' ? lead.shift() : { say: 'Found it' });
  const rig = await openRig('codex', script, { model: 'gpt-6-sol', extra_models });
  expect(await rig.start().end).toEqual(FINISHED);
  expect([...new Set(rig.model.calls.map(({ model }) => model))]).toEqual(served);
  expect(rig.model.calls.at(-1).raw).toContain(told);
});

test.each([
  ['openai-responses', 'gpt-5.5'],
  ['openai-responses', 'gpt-6.2-sol'],
  ['openai-chat', 'gpt-5.5'],
  ['openai-chat', 'anthropic/claude-opus-5'],
  ['anthropic-messages', 'claude-haiku-4-5'],
  ['anthropic-messages', 'claude-fable-5'],
  ['anthropic-messages', 'claude-opus-5-5'],
])('Pi on %s and %s looks at an image', async (api, model) => {
  const script = steps(drawImage, { tool: 'read', arguments: { path: 'a.png' } });
  const rig = await openRig('pi', (call) => (call.raw.includes('image/png') ? { result: DONE } : script(call)), {
    api,
    model,
  });
  expect(await rig.start().end).toEqual(FINISHED);
  expect(rig.model.calls).toHaveLength(3);
});

test.each([
  'claude-opus-5-5',
  'claude-opus-5-6',
  'claude-fable-5-2',
  'claude-sonnet-5-5',
  'claude-sonnet-4-6',
  'claude-haiku-4-5',
  'claude-haiku-5-5',
  'unlisted',
])(
  'Claude Code on %s looks at an image, asks a sub-agent for a model that is not listed, and compacts',
  async (model) => {
    const replies = [
      drawImage,
      { tool: 'Read', arguments: { file_path: '/workspace/a.png' } },
      { tool: 'Agent', arguments: { description: 'Look', prompt: 'Look around', model: 'haiku' } },
      { say: 'Found it' },
      { run: 'true', usage: { input: 2_000_000, output: 1 } },
      { say: '<summary>A summary</summary>' },
      { result: DONE },
    ];
    const rig = await openRig('claude', () => replies.shift(), { model });

    expect(await rig.start().end).toEqual(FINISHED);
    expect(rig.model.calls[2].raw).toContain('image/png');
    expect(rig.model.calls[4].raw).toContain('Found it');
    expect(rig.model.calls[6].raw).toContain('A summary');
    expect(new Set(rig.model.calls.map((call) => call.model))).toEqual(new Set([model]));
    expect(rig.refusedHosts()).toEqual([]);
  },
);

test.each([
  ['openrouter.ai', 'openai-chat', 'openai/gpt-6.2-sol', { reasoning: { effort: 'high' } }],
  ['openrouter.ai', 'anthropic-messages', 'anthropic/claude-opus-5', { thinking: { type: 'adaptive' } }],
  ['api.anthropic.com', 'anthropic-messages', 'claude-opus-5-5', { thinking: { type: 'adaptive' } }],
  ['api.openai.com', 'openai-responses', 'gpt-6.2-sol', { store: false }],
  ['api.deepseek.com', 'openai-chat', 'unlisted', { max_tokens: expect.any(Number) }],
  ['api.z.ai', 'openai-chat', 'glm-5.3', { thinking: { type: 'enabled' } }],
])("Pi speaks to %s on %s for %s in that provider's way", async (providerHost, api, model, request) => {
  const rig = await openRig('pi', steps({ run: 'true' }, { result: DONE }), { providerHost, api, model });

  expect(await rig.start().end).toEqual(FINISHED);
  expect(JSON.parse(rig.model.calls[0].raw)).toMatchObject(request);
});
