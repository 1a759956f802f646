import { done, FIX, never, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({ config: { budget: { tokens_per_issue: 50_000, sessions_per_issue: 3 } } });
let endless;
let failing;

test('a turn that streams without end is stopped at the token budget, with its usage recorded', async () => {
  endless = await world.label('Fix the total', { agent: turns([run(FIX), { endless: true }], [done()]) });
  await endless.reaches('needs-you', 'Stopped at the token budget');
  await endless.calls.at(-1).closed;
  const { tokens } = await endless.status();
  expect(tokens).toBeGreaterThanOrEqual(50_000);
  expect(tokens).toBeLessThan(70_000);

  await endless.comment('/control retry');
  expect(await endless.settles()).toMatchObject({ phase: 'needs-you', sessions: 1, tokens });
});

test('an agent that fails differently each time backs off and parks at the session budget, across a relabel', async () => {
  const agent = turns(
    [run(FIX), { say: 'Not JSON' }],
    [{ result: { status: 'perfect' } }],
    [{ fail: { status: 400 } }],
    [done()],
  );
  failing = await world.label('Fix the total', { agent });
  await world.eventually(async () => expect((await failing.record()).work.failures).toBeGreaterThan(0));
  await failing.relabel();
  await failing.reaches('needs-you', 'Stopped at the session budget: 3 of 3');
  expect(failing.calls.at(-1).prompts[1]).toMatch(/Your last turn failed|asks you to continue/);
  expect(failing.pulls).toEqual([]);
});

test('totals survive a restart, and once the budget is raised a retry or a new label continues with the edits', async () => {
  const before = await endless.status();
  await world.restart({ budget: { tokens_per_issue: 500_000, sessions_per_issue: 9 } });
  expect(await endless.settles()).toMatchObject({ phase: 'needs-you', tokens: before.tokens });

  await endless.comment('/control retry');
  await failing.relabel();
  expect(await endless.reaches('in-review')).toContain('Sessions: 2 of 9');
  await failing.reaches('in-review');
  expect((await endless.status()).tokens).toBe(before.tokens + 120);
  expect((await failing.status()).sessions).toBeGreaterThan(3);
  expect([endless.changedFiles(), failing.changedFiles()]).toEqual([['total.sh'], ['total.sh']]);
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
