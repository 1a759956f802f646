import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DONE, openRig, steps } from './rig.ts';

test.each([
  ['openai-responses', 'gpt-5.5', { max_output_tokens: 128_000, reasoning: { effort: 'high' } }],
  ['openai-chat', 'my-own-model', { max_completion_tokens: 16_384 }],
  ['anthropic-messages', 'claude-sonnet-4-5', { max_tokens: 64_000, thinking: { type: 'enabled' } }],
])('%s with %s is metered as reported, and takes a result with only a status', async (api, model, request) => {
  const script = steps(
    { run: 'echo fixed | tee a.txt', usage: { input: 1000, output: 200 } },
    { result: { status: 'done' }, usage: { input: 30, output: 4 } },
  );
  const rig = await openRig('pi', script, { api, model });
  const turn = rig.start();

  expect(await turn.end).toEqual({ ended: 'result', value: { status: 'done' } });
  expect(readFileSync(join(rig.workspace, 'a.txt'), 'utf8')).toBe('fixed\n');
  expect(rig.model.calls[1]).toMatchObject({ api, model, prompts: ['Start'], outputs: ['fixed\n'] });
  expect(JSON.parse(rig.model.calls[0].raw)).toMatchObject(request);
  expect(rig.tokens()).toBe(1234);
});

test("the operator's extension loads with its dependencies, its dialog is dismissed, and nothing is downloaded", async () => {
  const replies = [
    { tool: 'ask', arguments: {} },
    { tool: 'find', arguments: { pattern: '*' } },
    { tool: 'grep', arguments: { pattern: 'a' } },
    { result: DONE },
  ];
  const rig = await openRig('pi', () => replies.shift());
  const modules = join(rig.root, 'node_modules');
  for (const name of ['asker', 'wording']) mkdirSync(join(modules, name), { recursive: true });
  writeFileSync(join(modules, 'wording/index.js'), 'exports.label = "confirmed";');
  writeFileSync(
    join(modules, 'asker/index.ts'),
    `import { Type } from 'typebox';
    import { label } from 'wording';
    export default (pi: any) => {
      pi.on('session_start', () => pi.setActiveTools([...pi.getActiveTools(), 'find', 'grep']));
      pi.registerTool({ name: 'ask', label: 'Ask', description: 'Ask', parameters: Type.Object({}),
        execute: async (_id, _input, _signal, _update, { ui }) =>
          ({ content: [{ type: 'text', text: label + ': ' + (await ui.confirm('Sure?', 'Really?')) }] }) });
    };`,
  );
  const turn = rig.start({ settings: { ...rig.settings, extensions: [join(modules, 'asker/index.ts')] } });

  expect(await turn.end).toEqual({ ended: 'result', value: DONE });
  const outputs = turn.events.filter(({ type }) => type === 'output').map(({ text }) => text);
  expect(outputs).toEqual(['confirmed: false', expect.any(String), expect.any(String)]);
  expect(outputs.join()).not.toMatch(/Tool \w+ not found/);
  expect(rig.refusedHosts()).toEqual([]);
});

test('a missing extension is named', async () => {
  const rig = await openRig('pi', steps(), { extensions: ['/no/such/extension.ts'] });
  expect(await rig.start().end).toEqual({ ended: 'failure', reason: expect.stringContaining('/no/such/extension.ts') });
});

test('Claude through OpenRouter gets its cache marks, its effort and one session, and another host gets none', async () => {
  const sent = async (providerHost) => {
    const settings = { api: 'openai-chat', model: 'anthropic/claude-opus-5', providerHost };
    const rig = await openRig('pi', steps({ result: DONE }), settings);
    const turn = rig.start();
    await turn.end;
    const [{ raw, headers }] = rig.model.calls;
    return { raw, body: JSON.parse(raw), session: headers['x-session-id'], conversation: turn.conversation };
  };
  const { body, session, conversation } = await sent('openrouter.ai');
  const mark = { cache_control: { type: 'ephemeral' } };
  expect([body.messages[0].content[0], body.messages.at(-1).content.at(-1), body.tools.at(-1)]).toMatchObject([
    mark,
    mark,
    mark,
  ]);
  expect([body.reasoning, session]).toEqual([{ effort: 'high' }, conversation]);
  expect((await sent('models.example.com')).raw).not.toMatch(/cache_control|"reasoning/);
});
