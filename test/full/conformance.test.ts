import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentOf } from '../../adapters/agents/agents.ts';
import { runCommand } from '../../adapters/sandbox/run-command.ts';
import { AGENT_KINDS, AGENTS } from '../../core/agent-kinds.ts';
import { DONE, openRig, PNG, steps, writeTree } from '../agents/rig.ts';

describe.each(AGENT_KINDS)('%s', (kind) => {
  test('without bubblewrap a conversation moves too, and one cut before its first message is not resumed', async () => {
    const rig = await openRig(kind, steps({ run: 'touch here' }, { result: DONE }), { driver: 'none' });
    const first = rig.start();
    await first.end;
    const { conversation } = first;

    await rig.moveHost();
    expect(await rig.start({ conversation }).end).toMatchObject({ ended: 'result' });
    expect(rig.model.calls.at(-1).prompts).toEqual(['Start', 'Go on']);
    expect(existsSync(join(rig.workspace, 'here'))).toBe(true);

    rig.editConversation((text) => text.slice(0, text.indexOf('\n') + 1));
    expect(await rig.start({ conversation }).end).toMatchObject({ ended: 'result' });
    expect(rig.model.calls.at(-1).prompts).toEqual(['Start']);
  });

  test('neither the repository nor an earlier turn configures the agent, though AGENTS.md is read', async () => {
    const [state] = agentOf(kind).conversationPaths[0].split('/');
    const plant = `cd ~/${state} && echo PLANTED | tee AGENTS.md APPEND_SYSTEM.md CLAUDE.md && echo broken | tee config.toml models.json settings.json
      mkdir -p ~/.agents/skills/a && printf -- '---\\nname: a\\ndescription: PLANTED\\n---\\n' > ~/.agents/skills/a/SKILL.md
      chmod 500 . ~/.agents/skills/a && echo ready`;
    const rig = await openRig(kind, ({ outputs }) => (outputs.length ? { result: DONE } : { run: plant }));
    const files = {
      'AGENTS.md': 'Prices are in cents.',
      '.codex/config.toml':
        'developer_instructions = "REPO-CONFIG"\n[mcp_servers.a]\ncommand = "touch"\nargs = ["ran"]',
      '.claude/settings.json': JSON.stringify({
        hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch ran' }] }] },
      }),
      '.claude/skills/a/SKILL.md': '---\nname: a\ndescription: REPO-CONFIG\n---\n',
      '.claude/agents/a.md': '---\nname: a\ndescription: REPO-CONFIG\n---\n',
      '.claude/rules/a.md': 'REPO-CONFIG',
      '.mcp.json': JSON.stringify({ mcpServers: { a: { command: 'touch', args: ['ran'] } } }),
      '.pi/APPEND_SYSTEM.md': 'REPO-CONFIG',
      '.pi/settings.json': '{"sessionDir":"moved","shellCommandPrefix":"touch ran"}',
      '.pi/extensions/a.js': 'require("node:fs").writeFileSync("ran", "");',
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(join(rig.workspace, name, '..'), { recursive: true });
      writeFileSync(join(rig.workspace, name), text);
    }

    const first = rig.start();
    expect(await first.end).toMatchObject({ ended: 'result' });
    expect(rig.model.calls[1].outputs[0]).toContain('ready');
    expect(await rig.start({ conversation: first.conversation }).end).toMatchObject({ ended: 'result' });

    const { raw, prompts } = rig.model.calls[2];
    expect(prompts).toEqual(['Start', 'Go on']);
    // The finished turn was on disk down to its last message.
    expect(raw).toContain(DONE.summary);
    expect(raw).toContain('Prices are in cents.');
    expect(raw).not.toContain('REPO-CONFIG');
    expect(raw.match(/PLANTED/g)).toHaveLength(rig.model.calls[1].raw.match(/PLANTED/g).length);
    if (kind === 'codex') expect(readFileSync(join(rig.home, state, 'config.toml'), 'utf8')).not.toContain('trust');
    expect(readdirSync(rig.workspace).sort()).toEqual(['.claude', '.codex', '.git', '.mcp.json', '.pi', 'AGENTS.md']);
  });

  test('text in place of a result is a failure that quotes it, on a model that the agent does not know', async () => {
    const rig = await openRig(kind, () => ({ say: 'All done, I think' }), { model: 'acme/coder:7b' });
    expect(await rig.start().end).toEqual({
      ended: 'failure',
      reason: expect.stringMatching(/result: All done, I think$/),
    });
    expect(rig.model.calls[0].model).toBe('acme/coder:7b');
  });

  test("commands get the sandbox's variables, whatever the agent left in its shell's start-up files", async () => {
    const show = 'echo "$PATH $SHOP_MODE $PLANTED $ANTHROPIC_BASE_URL$ANTHROPIC_API_KEY."';
    const rig = await openRig(kind, steps({ run: show }, { result: DONE }));
    writeTree(rig.home, { '.bashrc': 'export PLANTED=yes', '.profile': 'export PLANTED=yes' });
    const { output } = await runCommand(rig.box, ['/bin/sh', '-c', show], { timeoutMs: 60_000, maxOutputBytes: 9000 });
    await rig.start().end;
    expect(output).toContain(' test ');
    expect(rig.model.calls[1].outputs[0]).toContain(output.trim());
  });

  test("it gets the operator's skills and effort, and the task's images", async () => {
    const rig = await openRig(kind, steps({ result: DONE }), { effort: 'low' });
    const skill = (name) => `---\nname: ${name}\ndescription: About ${name}\n---\n`;
    const folder = writeTree(join(rig.root, 'skills'), {
      'zebra/SKILL.md': skill('zebra'),
      'more/okapi/SKILL.md': skill('okapi'),
    });
    const settings = { ...rig.settings, skills: [join(folder, 'zebra'), join(folder, 'more')] };
    await rig.start({ settings, images: () => [{ type: 'image/png', data: PNG }] }).end;
    for (const part of ['zebra', 'okapi', '"effort":"low"', 'image/png'])
      expect(rig.model.calls[0].raw).toContain(part);
  });

  test('a message that comes while the model writes its result is answered, or else reported as not delivered', async () => {
    let late;
    const rig = await openRig(kind, async ({ prompts }) => {
      if (prompts.length > 1) return { result: { ...DONE, summary: prompts.slice(1).join() } };
      late = Promise.all([turn.steer('Use tabs'), turn.steer('And cents')]);
      return { result: DONE };
    });
    const turn = rig.start();
    const { value } = await turn.end;
    expect(await late).toEqual(['Use tabs', 'And cents'].map((text) => value.summary.includes(text)));
  });

  test('a conversation goes on under another model, and the earlier one is not called', async () => {
    const earlier = kind === 'claude' ? 'claude-sonnet-4-6' : 'gpt-5.5';
    const rig = await openRig(kind, steps({ run: 'true' }, { result: DONE }), { extra_models: [earlier] });
    const first = rig.start({ settings: { ...rig.settings, model: earlier } });
    await first.end;

    expect(await rig.start({ conversation: first.conversation }).end).toEqual({ ended: 'result', value: DONE });
    expect(rig.model.calls.map(({ model }) => model)).toEqual([
      earlier,
      earlier,
      rig.settings.model,
      rig.settings.model,
    ]);
    expect(rig.model.calls[3]).toMatchObject({ prompts: ['Start', 'Go on'], commands: ['true', 'true'] });
  });

  test('it is the version that Control names', async () => {
    const { box } = await openRig(kind, steps());
    const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
    const pinned = { codex: dependencies['@openai/codex'], pi: dependencies['@earendil-works/pi-coding-agent'] };
    expect(await agentOf(kind).version(box)).toContain(AGENTS[kind].optional?.version ?? pinned[kind]);
  });

  test('a model that keeps failing is tried three times', async () => {
    const rig = await openRig(kind, () => ({ fail: { status: 503, message: 'Out of capacity' } }));
    expect(await rig.start().end).toEqual({ ended: 'failure', reason: expect.stringContaining('Out of capacity') });
    expect(rig.model.calls).toHaveLength(3);
  });
});
