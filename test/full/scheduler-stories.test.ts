import { once } from 'es-toolkit';
import { documents } from '../../adapters/store/document-kinds.ts';
import { readDocument } from '../../adapters/store/documents.ts';
import { sessionId, TASK_QUEUE } from '../../core/names.ts';
import { queueSettings } from '../support/queue.ts';
import { testWithinOneDay } from '../support/same-day.ts';
import { done, FIX, gate, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const NORMAL_QUEUE = 1;
const START_TIMER = 3;

const world = useWorld({ config: { limits: { sessions: 1 }, recovery: { host_timeout: '20s' } }, start: false });
const started = once(() => world.start());

const queueShows = (shape) => world.eventually(async () => expect(await world.queue()).toMatchObject(shape));

test('a scheduler whose history cannot be replayed is replaced', async () => {
  // Its first task is answered by hand, with a timer that the workflow never sets.
  const { workflowService, options } = world.temporal;
  const args = [{ settings: queueSettings() }];
  const { firstExecutionRunId } = await world.temporal.workflow.start('scheduler', {
    workflowId: 'scheduler',
    taskQueue: TASK_QUEUE,
    args,
  });
  const { namespace } = options;
  const { taskToken } = await world.temporal.withDeadline(Date.now() + 60_000, () =>
    workflowService.pollWorkflowTaskQueue({
      namespace,
      identity: 'test',
      taskQueue: { name: TASK_QUEUE, kind: NORMAL_QUEUE },
    }),
  );
  const timer = { timerId: '1', startToFireTimeout: { seconds: 3600 } };
  const commands = [{ commandType: START_TIMER, startTimerCommandAttributes: timer }];
  await workflowService.respondWorkflowTaskCompleted({ namespace, taskToken, commands });

  await started();
  await (await world.label('Go on', { agent: turns([done()]) })).reaches('needs-you');
  const first = world.temporal.workflow.getHandle('scheduler', firstExecutionRunId);
  expect((await first.describe()).status.name).toBe('FAILED');
});

test('the one slot survives the termination of the scheduler, the session and the Issue', async () => {
  await started();
  const answer = gate(done());
  const holder = await world.label('Hold the slot', { agent: turns([answer]) });
  await answer.reached;
  const next = await world.label('Wait for it', { agent: turns([done()]) });
  const unchanged = { running: [{ issue: holder.name }], next: [{ issue: next.name }] };
  await queueShows(unchanged);

  await world.scheduler.signal('pause');
  await world.eventually(async () =>
    expect(await readDocument(world.store, documents.pauses)).toMatchObject({ paused: true }),
  );
  await world.scheduler.terminate();
  await world.eventually(async () => expect((await world.scheduler.describe()).status.name).toBe('RUNNING'));
  await queueShows({ ...unchanged, paused: true });
  expect([holder.calls.length, next.calls.length]).toEqual([1, 0]);

  await world.temporal.workflow.getHandle(sessionId(holder, 1)).terminate();
  await holder.calls[0].closed;
  await queueShows({ running: [], next: [{ issue: holder.name }, { issue: next.name }] });
  await world.scheduler.signal('resume');
  await world.eventually(() => expect(holder.calls).toHaveLength(2));

  await holder.workflow.terminate();
  await holder.calls[1].closed;
  await next.reaches('needs-you');
});

testWithinOneDay("the day's budget pauses every Issue and keeps the work, and raising it lets them go on", async () => {
  await started();
  await world.restart({ budget: { tokens_per_day: 100_000 } });
  const costly = { ...run(FIX), usage: { input: 100_000, output: 1 } };
  const spender = await world.label('Fix the total', { agent: turns([costly, done()], [done()]) });
  await spender.reaches('queued', /100,000 tokens are spent/);
  const next = await world.label('Come too late', { agent: turns([done()]) });
  await next.reaches('queued', 'Paused until midnight UTC');
  expect((await world.queue()).outages).toMatchObject([{ scope: 'daily-budget' }]);

  // The spend outlives a restart.
  await world.restart();
  await queueShows({ outages: [{ scope: 'daily-budget' }], running: [], waiting: 2 });
  expect([spender.calls.length, next.calls.length]).toEqual([1, 0]);

  await world.restart({ budget: { tokens_per_day: 1_000_000 } });
  await spender.reaches('in-review');
  await next.reaches('needs-you');
  expect(await spender.status()).toMatchObject({ sessions: 1 });
  expect(spender.changedFiles()).toEqual(['total.sh']);
});

test('with the quota low, a delivery goes through while statuses and new Issues wait', async () => {
  await started();
  const answer = gate(done());
  await world.scheduler.signal('pause');
  const issue = await world.label('Fix the total', { agent: turns([run(FIX), answer]) });
  await issue.reaches('queued', 'paused');

  // Another program with the same token leaves less than a fifth.
  world.github.setQuota(400);
  const headers = { authorization: `token ${world.env.GITHUB_TOKEN}` };
  for (let spent = 0; spent < 330; spent++) await (await fetch(`${world.github.url}/user`, { headers })).text();
  const newcomer = await world.label('Not now');
  await world.eventually(async () => expect((await newcomer.status())?.reason).toContain("leave GitHub's quota"));
  await world.wake(issue);
  await world.eventually(async () => expect((await issue.status()).reason).toContain("leave GitHub's quota"));

  const writesBefore = world.github.writes().length;
  await world.scheduler.signal('resume');
  await answer.reached;
  await world.eventually(async () => {
    const { events } = await issue.workflow.fetchHistory();
    const failures = events.flatMap((event) => event.activityTaskFailedEventAttributes ?? []);
    const scheduled = failures.map(({ scheduledEventId }) => events[scheduledEventId.toNumber() - 1]);
    expect(scheduled.map((event) => event.activityTaskScheduledEventAttributes.activityType.name)).toContain('report');
  });
  answer.open();

  await issue.reaches('in-review');
  const writes = world.github.writes().slice(writesBefore);
  expect(writes.filter(({ kind }) => kind.startsWith('comment.'))).toHaveLength(1);
  expect(newcomer.comments).toEqual([]);
});
