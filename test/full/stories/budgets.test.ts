import { done, FIX, never, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const BUDGET = { tokens_per_issue: 50_000, sessions_per_issue: 3, session_time: '1h' };
const world = useWorld({ start: false, config: { budget: BUDGET } });
beforeEach(async () => {
  await world.control?.stop();
  world.config.budget = { ...BUDGET };
  await world.start();
});

test('a turn that streams without end is stopped at the token budget, across a restart, until that is raised', async () => {
  const issue = await world.label('Fix the total', { agent: turns([run(FIX), { endless: true }], [done()]) });
  await issue.reaches('needs-you', 'Stopped at the token budget');
  await issue.calls.at(-1).closed;
  const { tokens } = await issue.status();
  expect(tokens).toBeGreaterThanOrEqual(50_000);
  expect(tokens).toBeLessThan(70_000);
  await issue.comment('/control retry');
  expect(await issue.settles()).toMatchObject({ phase: 'needs-you', sessions: 1, tokens });

  await world.restart({ budget: { tokens_per_issue: 500_000, sessions_per_issue: 9 } });
  expect(await issue.settles()).toMatchObject({ phase: 'needs-you', tokens });
  await issue.comment('/control retry');
  expect(await issue.reaches('in-review')).toContain('Sessions: 2 of 9');
  expect((await issue.status()).tokens).toBe(tokens + 120);
  expect(issue.changedFiles()).toEqual(['total.sh']);
});

test('an agent that fails differently each time is stopped at the session budget, across a relabel, until that is raised', async () => {
  const agent = turns(
    [run(FIX), { say: 'Not JSON' }],
    [{ result: { status: 'perfect' } }],
    [{ fail: { status: 400 } }],
    [done()],
  );
  const issue = await world.label('Fix the total', { agent });
  await world.eventually(async () => expect((await issue.record()).work.failures).toBeGreaterThan(0));
  await issue.relabel();
  await issue.reaches('needs-you', 'Stopped at the session budget: 3 of 3');
  expect(issue.calls.at(-1).prompts[1]).toMatch(/Your last turn failed|asks you to continue/);
  expect(issue.pulls).toEqual([]);

  await world.restart({ budget: { sessions_per_issue: 9 } });
  await issue.relabel();
  await issue.reaches('in-review');
  expect((await issue.status()).sessions).toBeGreaterThan(3);
  expect(issue.changedFiles()).toEqual(['total.sh']);
});

test('a session is stopped at the time budget, and keeps its work', async () => {
  const issue = await world.label('Fix the total', { agent: turns([run(FIX), never]) });
  await world.eventually(() => expect(issue.calls).toHaveLength(2));
  // The session resumes under a limit that it has already passed, so no speed is assumed.
  issue.script = never;
  await world.restart({ budget: { session_time: '100ms' } });
  await issue.reaches('needs-you', 'Stopped at the time budget: the session ran for 100ms');

  issue.script = () => done();
  await world.restart({ budget: { session_time: '1h' } });
  await issue.workflow.signal('retry');
  expect(await issue.reaches('in-review')).toContain('Sessions: 2 of');
});
