import { inOrder } from '../../support/in-order.ts';
import { expectResumed, hostOf, midTurn, startWorker } from '../../world/interruptions.ts';
import { asks, done, FIX, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const world = useWorld({
  start: false,
  repos: { [SHOP]: shop('') },
  config: { host: { capacity: 1 }, recovery: { checkpoint_every: '1h' } },
});
const hosts = async () => (await world.queue()).hosts;

beforeAll(async () => {
  const serve = await world.spawn('serve');
  for (const disk of ['disk-a', 'disk-b']) await startWorker(world, disk);
  await serve.ready;
});

describe('two workers with room for one session each', () => {
  const issues = {};

  const step = inOrder();

  step('make one run of an Issue that webhooks, a poll and wake-ups all race for', async () => {
    const heal = world.github.doubleWebhooks();
    const agent = turns([run('echo kept > ~/memo'), asks('Which total?')], [run(`cat ~/memo; ${FIX}`), done()]);
    const issue = await world.openIssue('Asks first', { agent });
    const poll = () => world.temporal.schedule.getHandle('discovery').trigger();
    await Promise.all([issue.label(), poll(), world.wake(issue), world.wake(issue)]);

    await issue.reaches('needs-you');
    heal();
    expect(issue.calls).toHaveLength(2);
    expect(await issue.record()).toMatchObject({ approvals: [{ trusted: true }], lastSession: 1 });
    issues.asking = issue;
  });

  step('run two sessions, and a third waits for room', async () => {
    const both = await Promise.all([midTurn(world, 'One'), midTurn(world, 'Two')]);
    const home = await hostOf(issues.asking);
    [issues.atHome, issues.away] = (await hostOf(both[0])) === home ? both : both.reverse();

    await issues.asking.comment('The sum.');

    await issues.asking.reaches('queued', 'Waiting for room on a host (host.capacity).');
    expect(await hosts()).toMatchObject([{ running: 1 }, { running: 1 }]);
  });

  step('a conversation waits for the host that has its workspace, although the other is free', async () => {
    const { asking, atHome, away } = issues;
    const home = await hostOf(asking);
    away.script.answer(done());
    await away.reaches('in-review');
    expect((await world.queue()).next).toMatchObject([{ issue: asking.name, reason: `Waiting for room on ${home}.` }]);

    atHome.script.answer(done());

    await asking.reaches('in-review');
    expect(await hostOf(asking)).toBe(home);
    // No checkpoint holds the rest of the agent's home.
    expect(asking.calls.at(-1).outputs.at(-1)).toMatch(/^kept$/m);
  });
});

test('a drain checkpoints the running session and hands it to the other host', async () => {
  const issue = await midTurn(world, 'Is drained');
  const drained = await hostOf(issue);
  issue.script.goOn();

  await world.scheduler.signal('drain', drained);

  await expectResumed(issue);
  expect(await hostOf(issue)).not.toBe(drained);
  expect(await hosts()).toContainEqual(expect.objectContaining({ name: drained, drained: true, running: 0 }));
});
