import { done, FIX, gate, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

// With no webhook and only the first poll, just the end of a step wakes the Issue.
const world = useWorld({ webhooks: false, start: false });

test('a commit goes to verification straight from its session, and waits there while GitHub is down', async () => {
  const finishes = gate(done());
  const issue = await world.label('Ends', { agent: turns([run(FIX), finishes]) });
  await world.start();
  await finishes.reached;
  await issue.reaches('working');
  await issue.settles();

  const heal = world.github.breakRepository(SHOP);
  finishes.open();
  await world.eventually(async () =>
    expect(await issue.status()).toMatchObject({ phase: 'verifying', reason: expect.stringContaining('answered 500') }),
  );
  const { events } = await issue.workflow.fetchHistory();
  const activitiesSince = events
    .slice(events.findIndex((event) => event.childWorkflowExecutionCompletedEventAttributes))
    .flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  expect(activitiesSince.find((name) => name !== 'report')).toBe('verify');
  expect(issue.pulls).toEqual([]);

  heal();
  await issue.reaches('in-review');
  expect(issue.changedFiles()).toEqual(['total.sh']);
});
