import { execa } from 'execa';
import { inOrder } from '../../support/in-order.ts';
import { done, FIX, gate, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const DEPOT = 'acme/depot';

const world = useWorld({
  repos: { [SHOP]: shop(), [DEPOT]: shop() },
  config: { limits: { sessions: 3, open_pull_requests: 100 } },
});

/** The operator's own tool, as docs/reference/scheduling.md uses it. */
async function temporal(verb, ...args) {
  const { address, namespace } = world.config.temporal;
  const target = ['--address', address, '--namespace', namespace, '--workflow-id', 'scheduler'];
  return (await execa('temporal', ['workflow', verb, ...target, ...args])).stdout;
}

const names = (issues) => issues.map(({ name }) => name);

function queueIs(running, waiting) {
  return world.eventually(async () => {
    const queue = await world.queue();
    const listed = [queue.running, queue.next].map((entries) => entries.map(({ issue }) => issue));
    expect(listed).toEqual([names(running), names(waiting)]);
  });
}

/** An Issue whose agent answers at once and changes nothing. */
const quick = (title, options) => world.label(title, { agent: turns([done()]), ...options });

test('a malformed signal is noted and changes nothing', async () => {
  const before = await world.eventually(() => world.queue());
  for (const [signal, input] of [
    ['pause', ['--input', '"not a repository"']],
    ['resume', ['--input', '{"repo": "acme/shop"}']],
    ['pause', ['--input', 'acme/shop', '--input-meta', 'encoding=text/unheard-of']],
    ['configure', ['--input', '{"limits": {"sessions": 1}, "hostTimeout": 1}']],
    ['release', []],
  ]) {
    await temporal('signal', '--name', signal, ...input);
    const note = expect.stringContaining(`A ${signal} signal was ignored`);
    expect(await world.queue()).toEqual({ ...before, note });
  }
});

const step = inOrder();

step('Issues start by priority, then by repository, then by age, under limits that changed meanwhile', async () => {
  await temporal('signal', '--name', 'pause');
  const low = await quick('Low', { labels: ['priority:low', 'agent'] });
  const older = await quick('Older');
  const newer = await quick('Newer');
  await queueIs([], [older, newer, low]);
  const urgent = await quick('Urgent');
  const other = await quick('In another repository', { repo: DEPOT });
  await urgent.reaches('queued', 'The operator has paused the queue');
  await urgent.label('priority:high');

  const order = [urgent, other, older, newer, low];
  await queueIs([], order);
  const place = await temporal('query', '--name', 'place', '--input', `"${newer.workflowId}"`, '--output', 'json');
  expect(JSON.parse(place).queryResult).toMatchObject([{ issue: newer.name, place: 4 }]);

  await world.restart({ limits: { sessions: 1, open_pull_requests: 1 } });
  expect(await world.queue()).toMatchObject({ paused: true, limits: { sessions: 1 } });
  await queueIs([], order);
  await temporal('signal', '--name', 'resume');
  for (const issue of order) await issue.reaches('needs-you');
  expect(world.model.calls.map((call) => world.issueOf(call).name)).toEqual(names(order));
});

test('a paused repository waits while the others go on', async () => {
  await temporal('signal', '--name', 'pause', '--input', '"Acme/Depot"');
  const paused = await quick('Paused', { repo: DEPOT });
  await paused.reaches('queued', 'The operator has paused this repository');
  await (await quick('Not paused')).reaches('needs-you');
  expect(paused.calls).toEqual([]);

  await temporal('signal', '--name', 'resume', '--input', `"${DEPOT}"`);
  await paused.reaches('needs-you');
});

step('a repair goes ahead of new work, which then waits for the review at open_pull_requests', async () => {
  const firstTry = gate(done());
  const agent = turns([run('echo "# wrong" >> total.sh'), firstTry], [run(FIX), done()]);
  const repaired = await world.label('Fix the total', { agent });
  await firstTry.reached;
  await world.scheduler.signal('pause');
  const urgent = await quick('Urgent', { labels: ['priority:high', 'agent'] });
  await queueIs([repaired], [urgent]);
  firstTry.open();
  await queueIs([], [repaired, urgent]);

  await world.scheduler.signal('resume');
  await repaired.reaches('in-review');
  expect((await world.queue()).next).toMatchObject([{ reason: expect.stringContaining('limits.open_pull_requests') }]);
  expect(urgent.calls).toEqual([]);
  await repaired.merge();
  await urgent.reaches('needs-you');
});
