import { randomInt } from 'node:crypto';
import { processesWith } from '../world/processes.ts';
import { done, FIX, run, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld();

/** An Issue whose agent has made its edit and then runs a command that ignores SIGTERM and never ends. */
async function busyIssue() {
  const seconds = `${randomInt(1e8, 1e9)}`;
  const busy = run(`${FIX}; trap '' TERM; s=${seconds}; setsid sleep $s.5 & sleep $s.5`);
  const issue = await world.label('Fix the total', { agent: turns([busy], [done()]) });
  await world.eventually(() => expect(processesWith(`${seconds}.5`)).toHaveLength(2));
  const sandboxEnds = () => world.eventually(() => expect(processesWith(`${seconds}.5`)).toEqual([]));
  return { issue, sandboxEnds };
}

test('removing the label stops the sandbox, and a new label continues with the edits', async () => {
  const { issue, sandboxEnds } = await busyIssue();
  await issue.unlabel();
  await sandboxEnds();
  await issue.reaches('stopped', 'The label was removed');
  await issue.ends();
  expect((await world.queue()).running).toEqual([]);

  await issue.label();
  expect(await issue.reaches('in-review')).toContain('Sessions: 2 of');
  expect(issue.calls.at(-1).prompts).toHaveLength(2);

  await issue.unlabel();
  await issue.reaches('stopped');
  await issue.label();
  expect(await issue.reaches('in-review')).toContain('Sessions: 2 of');
  expect(issue.pulls).toHaveLength(1);
});

test('closing the Issue stops the sandbox, and reopening it restarts nothing', async () => {
  const { issue, sandboxEnds } = await busyIssue();
  await issue.close();
  await sandboxEnds();
  await issue.reaches('stopped', 'The Issue was closed');
  await world.github.as('maintainer').reopen(SHOP, issue.number);
  expect(await issue.settles()).toMatchObject({ phase: 'stopped', sessions: 1 });
  expect(issue.pulls).toEqual([]);
});

test('the stop signal works while GitHub is down, a malformed tell leaves a note, and retry continues', async () => {
  const { issue, sandboxEnds } = await busyIssue();
  const heal = world.github.breakRepository(SHOP);
  await issue.workflow.signal('stop');
  await sandboxEnds();
  heal();
  await issue.reaches('stopped', 'Stopped by an operator');

  await issue.workflow.signal('tell', { not: 'text' });
  expect((await issue.workflow.query('status')).note).toContain('must be a JSON string');
  await issue.workflow.signal('retry');
  await issue.reaches('in-review');
});

test('a cancel in Temporal stops the sandbox and tells the Issue', async () => {
  const { issue, sandboxEnds } = await busyIssue();
  await issue.workflow.cancel();
  await sandboxEnds();
  await issue.reaches('stopped', 'a cancel in Temporal');
  await world.eventually(async () => expect((await issue.workflow.describe()).status.name).toBe('CANCELLED'));
});

test('after a terminate the sandbox and the slot are freed, and a wake-up does not restart the approval', async () => {
  const { issue, sandboxEnds } = await busyIssue();
  await issue.workflow.terminate();
  await sandboxEnds();
  await world.eventually(async () => expect((await world.queue()).running).toEqual([]));
  await world.wake(issue);
  await issue.reaches('stopped', 'terminated');
  expect(issue.calls).toHaveLength(1);
});
