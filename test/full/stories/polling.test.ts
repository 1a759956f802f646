import { opened, projects } from '../../world/pulls.ts';
import { useWorld } from '../../world/world.ts';

const world = useWorld({
  repos: projects(['shop'], 'merge: auto\nrequired_checks: [ci]'),
  webhooks: false,
  config: { discovery: { every: '1s' } },
});

test('with no webhooks, polls find statuses, reviews, commits and a moved base, and cost nothing in between', async () => {
  world.github.addRuleset('acme/shop', { requiredChecks: ['ci'], strict: true, approvals: 1, resolveThreads: true });
  const issue = await opened(world, 'shop');
  let head = issue.head();
  for (const cause of [
    () => issue.postStatus('ci', 'failure'),
    () => issue.review('COMMENT', { comments: [{ path: 'work', line: 1, body: 'Again.' }] }),
    () => issue.push('theirs', '1\n'),
    () => issue.moveBase('news', '1\n'),
  ]) {
    await cause();
    head = await issue.movesFrom(head);
  }
  await issue.check('ci', 'success');
  await issue.review('APPROVE');
  await issue.reaches('in-review', /blocked|thread/);

  // Five polls in a row with no request that counts, GraphQL included.
  const pollsSinceLastCost = () => {
    const own = world.github.requests().filter(({ person }) => !person);
    const free = own.slice(own.findLastIndex(({ counted }) => counted) + 1);
    return free.filter(({ route }) => route === 'GET /repos/{owner}/{repo}/pulls').length;
  };
  await world.eventually(() => expect(pollsSinceLastCost()).toBeGreaterThanOrEqual(5));

  await world.github.as('colleague').resolveThread(world.github.threads(issue.repo, issue.pull)[0].id);
  await issue.reaches('done');
}, 300_000);
