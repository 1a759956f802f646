import { TASK_QUEUE } from '../../core/names.ts';
import { request } from '../support/queue.ts';
import { bloat, times, useRig } from '../support/workflow-rig.ts';

const rig = useRig();

test('the slot of a session that is terminated and never replaced comes back', async () => {
  await rig.open();
  const holder = await rig.startSession(1);
  await rig.hasRun([1]);
  await rig.startSession(2);
  await rig.shows({ waiting: 1 });
  await holder.terminate();
  await rig.hasRun([1, 2]);
});

test('a waiting session that is terminated leaves nothing behind, whether it is replaced or not', async () => {
  await rig.open();
  await rig.scheduler.signal('pause');
  const sessions = [await rig.startSession(1), await rig.startSession(2)];
  await rig.shows({ waiting: 2 });
  for (const session of sessions) await session.terminate();
  await rig.startSession(2, { since: 9 });
  await rig.startSession(3);
  await rig.shows({ next: [1, 3, 2].map((number) => ({ workflowId: `issue-1-${number}` })) });

  await rig.scheduler.signal('resume');
  await rig.hasRun([3]);
});

test("a request that comes late does not cost the Issue's session its place", async () => {
  await rig.open();
  await rig.scheduler.signal('pause');
  await rig.startSession(1);
  await rig.shows({ waiting: 1 });
  await rig.enqueue(request(1, { nonce: 'late' }));
  await rig.scheduler.signal('resume');
  await rig.hasRun([1]);
  await rig.shows({ running: { length: 1 }, waiting: 0 });
});

test('a pull request whose Issue was terminated holds back new work no longer', async () => {
  await rig.open({ open_pull_requests: 1 });
  const options = { workflowId: 'issue-1-1', taskQueue: `${TASK_QUEUE}-unserved` };
  const reviewed = await rig.temporal.workflow.start('issue', options);
  await rig.scheduler.signal('underway', { repoId: 1, number: 1, underway: true });
  await rig.startSession(2);
  await rig.shows({ next: [{ reason: expect.stringContaining('limits.open_pull_requests') }] });
  await reviewed.terminate();
  await rig.hasRun([2]);
});

test('a terminated scheduler is rebuilt page by page, through a continue-as-new, and starts none too many', async () => {
  const waiting = 120;
  await rig.open();
  // The holder is the oldest, so it is the last to be asked.
  await rig.startSession(1);
  await rig.hasRun([1]);
  await times(waiting, 10, (index) => rig.startSession(index + 1));
  await rig.shows({ waiting });
  await rig.scheduler.terminate();
  await rig.announce();
  const firstRun = (await rig.scheduler.describe()).runId;
  await bloat(rig.scheduler);

  await rig.shows({ running: [{ workflowId: 'issue-1-1' }], waiting });
  expect((await rig.scheduler.describe()).runId).not.toBe(firstRun);
  rig.attempts[0].end();
  await rig.hasRun([1, 2]);
  await rig.shows({ running: [{ workflowId: 'issue-1-2' }], waiting: waiting - 1 });
});

test('what is not a ticket is refused', async () => {
  await rig.open();
  for (const input of [null, {}, request(1, { rank: 'first' }), request(1, { nonce: 7 })]) {
    await expect(rig.scheduler.executeUpdate('enqueue', { args: [[input]] })).rejects.toThrow('Update failed');
  }
  await rig.shows({ running: [], waiting: 0 });
});
