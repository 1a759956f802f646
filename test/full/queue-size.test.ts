import { TASK_QUEUE } from '../../core/names.ts';
import { eventually } from '../support/eventually.ts';
import { REPAIR, request } from '../support/queue.ts';
import { times, useRig } from '../support/workflow-rig.ts';

const ENTRIES = 10_000;

const rig = useRig();

test('the scheduler holds 10,000 entries in order, refuses the next, and still runs a repair', async () => {
  await rig.open({ queue: ENTRIES, open_pull_requests: 1 });
  // All wait behind one review, so that every look for work goes through the whole queue.
  await rig.temporal.workflow.start('issue', { workflowId: 'issue-1-0', taskQueue: `${TASK_QUEUE}-unserved` });
  await rig.scheduler.signal('underway', { repoId: 1, number: 0, underway: true });

  await times(ENTRIES, 24, async (number) => expect((await rig.enqueue(request(number))).admitted).toBe(true));
  expect(await rig.enqueue(request(ENTRIES + 1))).toEqual({
    admitted: false,
    waiting: 'The queue is full at 10,000 entries (limits.queue). It joins once there is room.',
  });
  const runs = await rig.closedRuns('scheduler');
  expect(runs).not.toEqual([]);
  expect(Math.max(...runs)).toBeLessThan(1400);

  // A new worker has only the history to go by.
  await rig.stopWorkers();
  await rig.startWorkers();
  await rig.shows({ waiting: ENTRIES, next: { length: 100 } });
  for (const number of [1, 4321, ENTRIES]) {
    expect(await rig.scheduler.query('place', `issue-1-${number}`)).toMatchObject({ place: number });
  }

  await rig.startSession(0, { rank: REPAIR });
  await rig.hasRun([0]);

  const refused = await rig.startSession(ENTRIES + 1);
  await eventually(async () => {
    expect((await refused.query('__temporal_workflow_metadata')).currentDetails).toContain('The queue is full');
  });
  await rig.scheduler.signal('release', { nonce: 'n1' });
  await eventually(async () => {
    expect(await rig.scheduler.query('place', `issue-1-${ENTRIES + 1}`)).toMatchObject({ place: ENTRIES });
  });
});
