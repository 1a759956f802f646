import { expectResumed, midTurn } from '../world/interruptions.ts';
import { shop } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

// The embedded Temporal, and every recovery setting at its default.
const world = useWorld({ embedded: true, repos: { [SHOP]: shop('') }, config: { recovery: { backoff: '2s' } } });

test('with default settings both agents resume after kill -9, and the time that takes is printed', async () => {
  const issues = {};
  [issues.codex, issues.pi] = await Promise.all([
    midTurn(world, 'With Codex'),
    midTurn(world, 'With Pi', { labels: ['agent:pi'] }),
  ]);
  await world.control.kill();
  for (const { script } of Object.values(issues)) script.goOn();

  const restartedAt = Date.now();
  await world.start();

  for (const [agent, issue] of Object.entries(issues)) {
    await expectResumed(issue);
    const { at } = issue.calls.find((call) => call.at > restartedAt);
    process.stdout.write(`${agent}: ${at - restartedAt} ms from the restart to the next model request\n`);
  }
});

test('a turn that never ends is noticed, and the next session has its conversation and its edits', async () => {
  await world.restart({ recovery: { stall_after: '5s', backoff: '200ms' } });
  const issue = await midTurn(world, 'Stalls');

  await issue.script.waiting.closed;
  issue.script.goOn();

  await issue.reaches('in-review');
  const last = issue.calls.at(-1);
  expect(last.conversation).toBe(issue.calls[0].conversation);
  expect(last.prompts.join('\n')).toContain('it stalled, with no sign of life for 5s (recovery.stall_after)');
  expect(issue.git('show', `${issue.branch}:notes.txt`)).toBe('first');
  expect((await issue.record()).spend.length).toBeGreaterThan(1);
});
