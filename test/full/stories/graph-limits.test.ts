import { owner, verifier, WRITE, withGraph, writer } from '../../world/graphs.ts';
import { project } from '../../world/pulls.ts';
import { done, gate, never, run, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: { [SHOP]: project(), 'acme/other': project() },
  config: { recovery: { heartbeat_timeout: '5s' }, budget: { sessions_per_issue: 5 } },
});

test('a resource is locked across Issues, in whatever order it is named', async () => {
  const holding = gate(done());
  const first = await withGraph(world, [owner('load', { resources: ['db', 'cache'] }), writer('api')], {
    load: turns([holding]),
  });
  await holding.reached;
  const nodes = [writer('api', { resources: ['cache', 'db'] }), writer('ui')];
  const second = await withGraph(world, nodes, {}, { repo: 'acme/other' });
  await second.reaches('queued', 'Waiting for the resource "cache".');
  await second.shows({ api: 'queued', ui: 'passed' });
  expect(second.callsOf('api')).toEqual([]);
  holding.open();
  await Promise.all([first.reaches('in-review'), second.reaches('in-review')]);
});

test('after kill -9 a node resumes with its edits, what passed is kept, and an effect is not repeated', async () => {
  const [writing, acting] = [gate(never()), gate(never())];
  const nodes = [writer('api'), writer('ui'), owner('announce', { role: 'effect-owner' })];
  const scripts = { ui: turns([run(WRITE), writing], [done()]), announce: turns([run('true'), acting]) };
  const issue = await withGraph(world, nodes, scripts);
  await issue.shows({ api: 'passed', announce: 'needs-approval' });
  await issue.comment('/control approve announce');
  await Promise.all([writing.reached, acting.reached]);
  await world.control.kill();
  await world.start();

  await issue.reaches('needs-you', 'Its effect may or may not have happened');
  await issue.shows({ api: 'passed', ui: 'passed', announce: 'failed' });
  expect(issue.callsOf('announce')).toHaveLength(2);
  scripts.announce = turns([done()]);
  await issue.comment('/control approve announce');
  await issue.reaches('in-review');
  expect(issue.file('ui/work')).toBe('by ui');
  expect(await issue.sessions()).toMatchObject({ api: 1, ui: 1 });
});

test('a graph larger than the budget is refused, and one that fits finishes on a single slot', async () => {
  await world.restart({ limits: { sessions: 1 } });
  const large = await withGraph(
    world,
    [...'abcdef'].map((id) => writer(id)),
  );
  await large.reaches('needs-you', 'The node "f" would get no session: the graph needs 6 sessions, and 5 are left');
  const issue = await withGraph(world, [writer('api'), writer('ui'), verifier('check', ['api', 'ui'])]);
  await issue.reaches('in-review');
  expect(issue.changedFiles()).toEqual(['api/work', 'ui/work']);
  expect((await world.queue()).running).toEqual([]);
});
