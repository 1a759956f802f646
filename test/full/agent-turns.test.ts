import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentOf } from '../../adapters/agents/agents.ts';
import { DONE, openRig, steps } from '../agents/rig.ts';

describe.each(['codex', 'pi'])('%s', (kind) => {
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
    const plant = `cd ~/${state} && echo PLANTED | tee AGENTS.md APPEND_SYSTEM.md && echo broken | tee config.toml models.json
      mkdir -p ~/.agents/skills/a && printf -- '---\\nname: a\\ndescription: PLANTED\\n---\\n' > ~/.agents/skills/a/SKILL.md
      chmod 500 . ~/.agents/skills/a && echo ready`;
    const rig = await openRig(kind, ({ outputs }) => (outputs.length ? { result: DONE } : { run: plant }));
    const files = {
      'AGENTS.md': 'Prices are in cents.',
      '.codex/config.toml':
        'developer_instructions = "REPO-CONFIG"\n[mcp_servers.a]\ncommand = "touch"\nargs = ["ran"]',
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
    expect(readdirSync(rig.workspace).sort()).toEqual(['.codex', '.git', '.pi', 'AGENTS.md']);
  });

  test('text in place of a result is a failure that quotes it, on a model that the agent does not know', async () => {
    const rig = await openRig(kind, () => ({ say: 'All done, I think' }), { model: 'acme/coder:7b' });
    expect(await rig.start().end).toEqual({
      ended: 'failure',
      reason: expect.stringMatching(/result: All done, I think$/),
    });
    expect(rig.model.calls[0].model).toBe('acme/coder:7b');
  });

  test('a model that keeps failing is tried three times', async () => {
    const rig = await openRig(kind, () => ({ fail: { status: 503, message: 'Out of capacity' } }));
    expect(await rig.start().end).toEqual({ ended: 'failure', reason: expect.stringContaining('Out of capacity') });
    expect(rig.model.calls).toHaveLength(3);
  });
});
