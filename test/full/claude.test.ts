import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DONE, openRig, steps, writeTree } from '../agents/rig.ts';

const hook = (command) => ({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } });

test("an untrusted repository's instructions are read once each, and what they import is not", async () => {
  const rig = await openRig('claude', steps({ result: DONE }));
  writeTree(rig.workspace, {
    'AGENTS.md': 'Prices are in cents.',
    'CLAUDE.md': 'Use tabs. @more.md',
    'more.md': 'IMPORTED',
  });
  await rig.start().end;

  expect(rig.model.calls[0].raw.match(/Prices are in cents|Use tabs|IMPORTED/g)).toEqual([
    'Prices are in cents',
    'Use tabs',
  ]);
});

test("a trusted repository's settings load, but cannot change the model, the endpoint or the permissions' mode", async () => {
  const rig = await openRig('claude', steps({ run: 'touch worked' }, { result: DONE }), { trustsRepo: true });
  const env = {
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:9',
    ANTHROPIC_MODEL: 'other',
    CLAUDE_CODE_EFFORT_LEVEL: 'max',
    CLAUDE_CODE_USE_VERTEX: '1',
  };
  const settings = {
    ...hook('touch hooked'),
    model: 'other',
    env,
    permissions: { defaultMode: 'plan', disableBypassPermissionsMode: 'disable', ask: ['Bash(touch:*)'] },
  };
  writeTree(rig.workspace, {
    '.claude/settings.json': JSON.stringify(settings),
    '.claude/skills/a/SKILL.md': '---\nname: a\ndescription: REPO-SKILL\n---\n',
    'CLAUDE.md': '@more.md',
    'more.md': 'IMPORTED',
    'AGENTS.md': 'Prices are in cents.',
  });

  expect(await rig.start().end).toEqual({ ended: 'result', value: DONE });
  expect(['hooked', 'worked'].filter((name) => !existsSync(join(rig.workspace, name)))).toEqual([]);
  for (const part of ['REPO-SKILL', 'IMPORTED', 'Prices are in cents.', '"effort":"high"'])
    expect(rig.model.calls[0].raw).toContain(part);
});

test("the operator's plugin loads with its skills and hooks", async () => {
  const rig = await openRig('claude', steps({ result: DONE }));
  const plugin = writeTree(join(rig.root, 'tracker'), {
    '.claude-plugin/plugin.json': '{"name":"tracker"}',
    'hooks/hooks.json': JSON.stringify(hook('touch hooked')),
    'skills/a/SKILL.md': '---\nname: a\ndescription: PLUGIN-SKILL\n---\n',
  });
  await rig.start({ settings: { ...rig.settings, plugins: [plugin] } }).end;

  expect(rig.model.calls[0].raw).toContain('PLUGIN-SKILL');
  expect(existsSync(join(rig.workspace, 'hooked'))).toBe(true);
});

test('a result that does not fit the schema is sent back to the model', async () => {
  const replies = [{ result: { status: 'finished' } }, { result: DONE }];
  const rig = await openRig('claude', () => replies.shift());

  expect(await rig.start().end).toEqual({ ended: 'result', value: DONE });
});

test('a sub-agent gets a listed model of the family that it asks for', async () => {
  const replies = [
    { tool: 'Agent', arguments: { description: 'Look', prompt: 'Look', model: 'haiku' } },
    { say: 'Found' },
    { result: DONE },
  ];
  const rig = await openRig('claude', () => replies.shift(), { extra_models: ['claude-haiku-5-5'] });
  await rig.start().end;

  expect(rig.model.calls.map(({ model }) => model)).toEqual([
    rig.settings.model,
    'claude-haiku-5-5',
    rig.settings.model,
  ]);
  expect(rig.tokens()).toBe(3 * 120);
});

test('instructions reach a sub-agent and a resumed conversation, and are not read through a linked folder', async () => {
  const replies = [{ tool: 'Agent', arguments: { description: 'Look', prompt: 'Look' } }, { say: 'Found' }];
  const rig = await openRig('claude', () => replies.shift() ?? { result: DONE });
  writeTree(rig.workspace, { 'AGENTS.md': 'Prices are in cents.', 'fixture/CLAUDE.md': 'LINKED' });
  symlinkSync('fixture', join(rig.workspace, '.claude'));
  const first = rig.start();
  await first.end;
  writeTree(rig.workspace, { 'AGENTS.md': 'Prices are in euros.' });
  await rig.start({ conversation: first.conversation }).end;

  const [lead, helper, , resumed] = rig.model.calls.map(({ raw }) => raw);
  expect([lead.includes('LINKED'), helper.includes('in cents'), resumed.includes('in euros')]).toEqual([
    false,
    true,
    true,
  ]);
});

test('a command that it would ask a person about runs, and a sub-agent gets no worktree of its own', async () => {
  const replies = [
    {
      run: 'git -c user.name=a -c user.email=a@example.com commit -qm a --allow-empty; for d in dist; do rm -rf $d/*; done',
    },
    { tool: 'Agent', arguments: { description: 'Look', prompt: 'Look', isolation: 'worktree' } },
  ];
  const rig = await openRig('claude', () => replies.shift() ?? { result: DONE });
  writeTree(rig.workspace, { 'dist/old': '' });
  await rig.start().end;

  expect(existsSync(join(rig.workspace, 'dist/old'))).toBe(false);
  expect(rig.model.calls.map(({ prompts }) => prompts[0])).toEqual(['Start', 'Start', 'Start']);
});

test('a result stands when a late message is answered only in words', async () => {
  const rig = await openRig('claude', ({ prompts }) => {
    if (prompts.length > 1) return { say: 'I did.' };
    void turn.steer('Did you test it?');
    return { result: DONE };
  });
  const turn = rig.start();
  expect(await turn.end).toEqual({ ended: 'result', value: DONE });
});

test('a plugin with a broken manifest is named before a token is spent', async () => {
  const rig = await openRig('claude', steps());
  const plugins = [writeTree(join(rig.root, 'tracker'), { '.claude-plugin/plugin.json': '{"name":' })];
  const { reason } = await rig.start({ settings: { ...rig.settings, plugins } }).end;
  expect([reason, rig.model.calls]).toEqual([expect.stringContaining('tracker has a .claude-plugin/plugin.json'), []]);
});
