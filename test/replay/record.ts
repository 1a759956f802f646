// Run by scripts/record-histories: plays a few Issues through every workflow, and saves what Temporal recorded.
import { ensurePolling } from '../../adapters/temporal/discovery-schedule.ts';
import { loadConfig } from '../../config/load-config.ts';
import { timingOf } from '../../core/step.ts';
import { verifier, withGraph, writer } from '../world/graphs.ts';
import { createReceiver } from '../world/integrations.ts';
import { opened, projects } from '../world/pulls.ts';
import { asks, done, gate, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';
import { saveHistory } from './save-history.ts';

let receiver;
const world = useWorld(async () => {
  receiver = await createReceiver();
  await receiver.listen();
  return {
    repos: projects(['shop'], 'merge: auto\nrequired_checks: [ci]'),
    config: { notify: { chat: { url: receiver.url, format: 'slack' } } },
  };
});
afterAll(() => receiver.close());
const change = [run('date +%N >> work'), done()];

const save = (name, workflowId) =>
  saveHistory(world.temporal.workflow.getHandle(workflowId), `${process.env.HISTORY_SET}-${name}`);

test('records a history of each workflow', async () => {
  await world.scheduler.signal('pause');
  world.model.outage({ status: 503 });
  const opening = opened(
    world,
    'shop',
    turns([asks('Which?')], [run('echo false > ok-new.sh'), done()], [run('mv ok-new.sh work'), done()], change),
  );
  await world.eventually(async () => expect((await world.queue()).waiting).toBe(1));
  await world.scheduler.signal('resume');
  await world.eventually(async () => expect((await world.queue()).outages).toHaveLength(1));
  world.model.outage(undefined);
  await world.eventually(() => expect(world.github.issue('acme/shop', 1).labels).toContain('control:needs-you'));
  world.github.rateLimit({ retryAfter: 1 });
  await world.github.as('maintainer').comment('acme/shop', 1, 'This one.');

  const issue = await opening;
  for (const cause of [
    () => issue.postStatus('ci', 'failure'),
    () => issue.say('More.'),
    () => issue.push('theirs', '1'),
  ]) {
    const before = issue.head();
    await cause();
    await issue.movesFrom(before);
  }
  await issue.postStatus('ci', 'success');
  await issue.ends();
  await save('issue-delivered', issue.workflowId);
  const notification = `notify-chat-${issue.workflowId}-merged-${issue.pulls[0].number}`;
  await world.temporal.workflow.getHandle(notification).result();
  await save('notification', notification);
  await save('session-paused', `${issue.workflowId}-session-1`);

  const stuck = gate(done());
  const cancelled = await world.label('Never mind', { agent: turns([stuck]) });
  await stuck.reached;
  await cancelled.workflow.signal('tell', 7);
  await cancelled.workflow.cancel();
  await cancelled.workflow.result().catch(() => {});
  await save('issue-cancelled', cancelled.workflowId);
  await save('session-cancelled', `${cancelled.workflowId}-session-1`);

  const nodes = [writer('api'), writer('ui'), verifier('check', ['api', 'ui'])];
  const split = await withGraph(world, nodes, {}, { labels: ['material', 'agent'] });
  await split.reaches('in-review', 'waits for its checks');
  await world.eventually(async () => expect((await split.record()).work.outcomePlanAsked).toBe(true));
  await save('graph', `${split.workflowId}-graph`);
  await save('issue-graph', split.workflowId);

  await save('scheduler', 'scheduler');
  await ensurePolling(world.temporal, { ...timingOf(await loadConfig(world.configFile)), poll: 500 });
  await world.eventually(async () =>
    expect((await world.temporal.workflow.getHandle('polling').describe()).historyLength).toBeGreaterThan(40),
  );
  await save('polling', 'polling');
  const { value: poll } = await world.temporal.workflow
    .list({ query: "WorkflowType = 'discovery'" })
    [Symbol.asyncIterator]()
    .next();
  await save('discovery', poll.workflowId);
  expect(issue.pulls[0].merged).toBe(true);
}, 300_000);
