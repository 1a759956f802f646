import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agentOf } from '../../adapters/agents/agents.ts';
import { MAX_EVENT_BYTES } from '../../adapters/agents/turn.ts';
import { AGENT_KINDS } from '../../core/agent-kinds.ts';
import { eventually } from '../support/eventually.ts';
import { DONE, never, openRig, steps } from './rig.ts';

// What Control needs of every kind of agent. The slower half is in test/full.
describe.each(AGENT_KINDS)('%s', (kind) => {
  test('edits a file and returns a result, with a prompt that stays text and a bounded transcript', async () => {
    const prompt = '/review @a.txt a\u2028b "quoted" \ud800';
    const rig = await openRig(
      kind,
      steps({ run: 'echo fixed > a.txt; seq -f %020g 8000 9000; exit 3' }, { result: DONE }),
    );
    expect(await agentOf(kind).problem(rig.box)).toBeUndefined();

    const turn = rig.start({ prompt: () => prompt });

    expect(await turn.end).toEqual({ ended: 'result', value: DONE });
    expect(readFileSync(join(rig.workspace, 'a.txt'), 'utf8')).toBe('fixed\n');
    const [first, second] = rig.model.calls;
    expect(first).toMatchObject({ agent: kind, model: rig.settings.model, conversation: turn.conversation, step: 0 });
    expect(first.prompts.map((text) => text.trim())).toEqual([prompt.toWellFormed()]);
    expect(first.raw).toContain('"effort":"high"');
    expect(second).toMatchObject({ commands: [first.reply.run], outputs: [expect.stringContaining('9000')] });
    expect(turn.events).toEqual([
      { type: 'prompt', text: prompt.toWellFormed() },
      { type: 'command', text: expect.stringContaining('echo fixed') },
      { type: 'output', text: expect.stringMatching(/(left out|truncated).*9000/s), exitCode: 3 },
      { type: 'message', text: JSON.stringify(DONE) },
    ]);
    expect(Buffer.byteLength(turn.events[2].text)).toBeLessThanOrEqual(MAX_EVENT_BYTES);
    expect(turn.activity).toBeGreaterThan(0);
    expect(rig.tokens()).toBe(first.tokens + second.tokens);
    expect(rig.refusedHosts()).toEqual([]);
    expect(await turn.steer('Too late')).toBe(false);
  });

  test('one conversation survives a kill in a command, a kill in a model call, a torn file and a move', async () => {
    const rig = await openRig(kind, ({ prompts }) => {
      if (prompts.length === 1) return { run: 'touch started; sleep 600' };
      return prompts.length === 2 ? never() : { result: DONE };
    });
    const first = rig.start();
    await eventually(() => expect(existsSync(join(rig.workspace, 'started'))).toBe(true));
    // An agent writes its conversation in the background.
    await eventually(() => expect(rig.conversationText()).toContain('touch started'));
    const unheard = first.steer('Never delivered');
    first.abort();
    expect(await first.end).toEqual({ ended: 'aborted' });
    expect(await unheard).toBe(false);

    rig.editConversation((text) => `${text}{"type":"mess`);
    const { conversation } = first;
    const second = rig.start({ conversation });
    await eventually(() => expect(rig.model.calls).toHaveLength(2));
    await eventually(() => expect(rig.conversationText()).toMatch(/"role":"user".*"Go on"/));
    second.abort();
    expect(await second.end).toEqual({ ended: 'aborted' });
    await rig.model.calls[1].closed;

    await rig.moveHost();
    const third = rig.start({ conversation });
    expect(await third.end).toEqual({ ended: 'result', value: DONE });
    expect(third.conversation).toBe(conversation);
    expect(rig.model.calls[2]).toMatchObject({
      prompts: ['Start', 'Go on', 'Go on'],
      commands: ['touch started; sleep 600'],
    });
  });

  test('a missing conversation starts afresh, and a message steers the turn', async () => {
    const rig = await openRig(kind, ({ prompts }) => (prompts.length > 1 ? { result: DONE } : { run: 'sleep 0.1' }));
    const turn = rig.start({ conversation: '01a2acf5-1582-7053-9b07-ef75fc62f946' });

    expect(await turn.steer('/use tabs')).toBe(true);

    expect(await turn.end).toEqual({ ended: 'result', value: DONE });
    expect(rig.model.calls.at(-1).prompts.map((text) => text.trim())).toEqual(['Start', '/use tabs']);
    expect(turn.events.filter(({ type }) => type === 'prompt').map(({ text }) => text)).toEqual(['Start', '/use tabs']);
  });
});
