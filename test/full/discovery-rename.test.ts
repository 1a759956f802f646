import { done, FIX, run, shop, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const [DEPOT, ATTIC] = ['acme/depot', 'acme/attic'];

const world = useWorld({
  webhooks: false,
  repos: { [DEPOT]: shop(), [ATTIC]: shop(), [SHOP]: shop() },
  config: { discovery: { every: '2s' } },
});
beforeAll(() => world.scheduler.signal('pause'));

async function queued(title, repo = SHOP, agent = turns([done()])) {
  const issue = await world.label(title, { repo, agent });
  await issue.reaches('queued', 'paused');
  return issue;
}

const waiting = async () => (await world.queue()).next.map(({ issue }) => issue);

test('a renamed repository carries on under either name in control.yaml, and one that is dropped stops', async () => {
  const rename = (repo, name) => world.github.as('maintainer').request('PATCH', `/repos/${repo}`, { name });
  const [issue, dropped] = await Promise.all([
    queued('Fix the total', DEPOT, turns([run(FIX), done()])),
    queued('Never mind', ATTIC),
  ]);

  await rename(DEPOT, 'store');
  await world.eventually(async () => expect(await waiting()).toContain(`acme/store#${issue.number}`));
  const later = await queued('After the rename', 'acme/store');
  await later.close();
  await later.ends();

  // This time the Issue is read before any poll has seen the name that control.yaml gives.
  expect(await world.control.stop()).toBe(0);
  await rename('acme/store', 'warehouse');
  const mend = world.github.intercept(({ params }) => {
    if (params.repo === 'store') mend();
    return params.repo === 'warehouse' ? { status: 500 } : undefined;
  });
  world.config.repos = [SHOP, 'acme/warehouse'];
  await world.start();
  await world.wake(issue);

  expect((await dropped.ends()).reason).toBe(`${ATTIC} is not among the operator's repos.`);
  world.adopt('acme/warehouse', issue.number, issue.script);
  await world.scheduler.signal('resume');
  await issue.reaches('in-review');
  expect(await issue.status()).toMatchObject({ issue: `acme/warehouse#${issue.number}`, sessions: 1 });
  expect(world.github.pulls('acme/warehouse')).toHaveLength(1);
});
