import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { DONE, openRig, steps } from './rig.ts';

test('a request for approval is refused at once, and the turn goes on', async () => {
  const rig = await openRig('codex', steps({ run: 'rm -rf kept' }, { result: DONE }));
  writeFileSync(join(rig.workspace, 'kept'), '');
  let output = '';
  const spawn = (argv, options) => {
    if (!argv.includes('app-server')) return rig.box.spawn(argv, options);
    const child = rig.box.spawn([...argv, '-c', 'approval_policy="on-request"'], options);
    const { write } = child.stdin;
    child.stdin.write = (line) => {
      output += line;
      return write.call(child.stdin, line);
    };
    return child;
  };

  expect(await rig.start({ sandbox: { ...rig.box, spawn } }).end).toEqual({ ended: 'result', value: DONE });
  expect(output).toContain('Nobody can answer item/commandExecution/requestApproval');
  expect(existsSync(join(rig.workspace, 'kept'))).toBe(true);
});

test('a code-mode model has its host and rg, and is held to the result schema', async () => {
  const code = `text((await tools.exec_command({ cmd: 'rg --version > version' })).output)`;
  const script = ({ raw }) =>
    raw.includes('"custom_tool_call_output"') ? { result: DONE } : { tool: 'exec', arguments: code };
  const rig = await openRig('codex', script, { model: 'gpt-6-sol' });

  expect(await rig.start().end).toEqual({ ended: 'result', value: DONE });
  expect(readFileSync(join(rig.workspace, 'version'), 'utf8')).toContain('ripgrep');
  expect(JSON.parse(rig.model.calls[0].raw).text.format).toMatchObject({
    strict: true,
    schema: { required: expect.arrayContaining(['status', 'summary', 'question']), additionalProperties: false },
  });
});

test('a patch shows in the transcript', async () => {
  const patch = '*** Begin Patch\n*** Add File: a.txt\n+hello\n*** End Patch';
  const rig = await openRig(
    'codex',
    ({ raw }) =>
      raw.includes('"custom_tool_call_output"') ? { result: DONE } : { tool: 'apply_patch', arguments: patch },
    { model: 'gpt-5.5' },
  );
  const turn = rig.start();
  await turn.end;
  expect(turn.events.slice(1, 3)).toEqual([
    { type: 'command', text: `apply_patch ${rig.box.workspace}/a.txt` },
    { type: 'output', text: 'hello\n' },
  ]);
});

test('a command that outlasts one wait is still one step of the script', async () => {
  const cmd = 'until [ -e go ]; do sleep 0.05; done; echo finished';
  const slow = { tool: 'exec_command', arguments: { cmd, yield_time_ms: 250 } };
  const rig = await openRig('codex', steps(slow, { result: DONE }));
  const turn = rig.start();
  // A call costs 120 tokens, and each further wait is charged to it.
  await eventually(() => expect(rig.model.calls[0].tokens).toBeGreaterThan(120));
  writeFileSync(join(rig.workspace, 'go'), '');
  expect(await turn.end).toMatchObject({ ended: 'result' });
  expect(rig.model.calls).toHaveLength(2);
  expect(rig.model.calls[1].outputs).toEqual([expect.stringMatching(/Process running.*finished/s)]);
  expect(rig.tokens()).toBe(rig.model.calls[0].tokens + rig.model.calls[1].tokens);
});

test('an endpoint with another API is refused by name', async () => {
  const rig = await openRig('codex', steps(), { api: 'openai-chat' });
  expect(await rig.start().end).toEqual({ ended: 'failure', reason: expect.stringContaining('not openai-chat') });
});

// Codex falls silent for good after one EAGAIN, so nothing in the sandbox may make its output non-blocking.
test('a notification larger than the pipe arrives', async () => {
  const rig = await openRig('codex', steps({ run: 'seq -f %020g 40000' }, { result: DONE }));
  expect(await rig.start({ signal: AbortSignal.timeout(30_000) }).end).toEqual({ ended: 'result', value: DONE });
});

test("a sub-agent's result and the end of its turn are not the turn's", async () => {
  const lead = [
    {
      tool: 'spawn_agent',
      namespace: 'collaboration',
      arguments: { task_name: 'helper', message: 'Look around', fork_turns: 'none' },
    },
    { tool: 'wait_agent', namespace: 'collaboration', arguments: { timeout_ms: 60_000 } },
    { result: DONE },
  ];
  const helper = { status: 'blocked' };
  const script = ({ prompts }) => (prompts[0] === 'Start' ? lead.shift() : { result: helper });
  const rig = await openRig('codex', script, { model: 'gpt-6-sol' });
  const turn = rig.start();

  expect(await turn.end).toEqual({ ended: 'result', value: DONE });
  expect(turn.events).toContainEqual({ type: 'message', text: JSON.stringify(helper) });
});

/** As under guided decoding: a request with an output schema can be answered with nothing else. */
const guided = (script) => (call) =>
  JSON.parse(call.raw).text?.format ? { result: { status: 'blocked' } } : script(call);

test.each([
  ["a model that is not OpenAI's", { model: 'qwen3-coder' }],
  ['an endpoint that says so', { outputSchema: false }],
])('for %s the prompt asks for the result, and asks again once', async (_, settings) => {
  const first = steps({ run: 'touch fixed' }, { say: 'Done: it returns {} or {"total": 0}' });
  const fenced = { say: `With if (x) { y }, it is:\n\`\`\`json\n${JSON.stringify(DONE)}\n\`\`\`` };
  const rig = await openRig(
    'codex',
    guided((call) => (call.prompts.length === 1 ? first(call) : fenced)),
    settings,
  );

  expect(await rig.start().end).toEqual({ ended: 'result', value: DONE });
  expect(existsSync(join(rig.workspace, 'fixed'))).toBe(true);
  expect(rig.model.calls.at(-1).prompts).toEqual([
    expect.stringMatching(/^Start.*"summary"/s),
    expect.stringMatching(/not your result.*"summary"/s),
  ]);
});

test.each([
  ['gpt-5.5', 'max', 'xhigh'],
  ['gpt-4.1', undefined, undefined],
  ['qwen3-coder', undefined, undefined],
  ['qwen3-coder', 'low', 'low'],
])('%s with the effort %s is asked for %s', async (model, effort, sent) => {
  const rig = await openRig('codex', steps({ result: DONE }), { model, effort });
  await rig.start().end;
  expect(JSON.parse(rig.model.calls[0].raw).reasoning?.effort).toBe(sent);
});
