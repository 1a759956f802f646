import { opened, project, projects, writes } from '../../world/pulls.ts';
import { done, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const AUTO = 'merge: auto\n';
const world = useWorld({
  repos: {
    'acme/pair': project(`${AUTO}required_checks: [ci]`, { 'lib.sh': 'greet() { echo hi; }\n' }),
    ...projects(['race', 'admin', 'queue'], `${AUTO}required_checks: [ci]`),
    'acme/manual': project(),
  },
  config: { pull_requests: { checks_grace: '1h' } },
});
// An admin's token could bypass every rule, so it is the one to test with.
beforeAll(() => world.github.setPermission(world.login, 'admin'));
afterAll(() => expect(world.github.writes().filter(({ bypassed }) => bypassed)).toEqual([]));

test('two pull requests that are green alone and broken together: the second is repaired before it merges', async () => {
  const mend = [run("sed -i 's/greet/welcome/' lib.sh ok-*.sh"), done()];
  const issues = await Promise.all([
    opened(world, 'pair', turns([run("sed -i 's/greet/welcome/' lib.sh"), done()], mend)),
    opened(world, 'pair', turns([run('echo ". ./lib.sh; greet" > ok-caller.sh'), done()], mend)),
  ]);
  await Promise.all(issues.map((issue) => issue.postStatus('ci', 'success')));
  const stopCi = world.github.onWrite(({ kind, repo, sha }) => {
    if (kind === 'push' && repo === 'acme/pair' && !/^0+$/.test(sha)) issues[0].postStatus('ci', 'success', sha);
  });
  for (const issue of issues) await issue.reaches('done');
  stopCi();

  const repaired = issues.filter(({ calls }) => calls.at(-1).prompts.length > 1);
  expect(repaired).toHaveLength(1);
  expect(repaired[0].calls.at(-1).prompts[1]).toMatch(/Control has merged main[\s\S]*greet: not found/);
  expect(issues[0].git('show', 'main:ok-caller.sh')).toBe('. ./lib.sh; welcome');
  for (const issue of issues) expect((await issue.status()).receipt.mergedTreeVerified).toBe(true);
}, 240_000);

test('a head that moves just before the merge call is not merged; once it has passed, a lost reply merges once', async () => {
  const issue = await opened(world, 'race');
  const first = issue.head();
  const route = 'PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge';
  const heal = world.github.intercept(async (request) => {
    if (request.route !== route || request.phase !== 'before') return;
    heal();
    await issue.push('late', 'A late commit\n');
  });
  await issue.postStatus('ci', 'success');
  const theirs = await issue.movesFrom(first);
  await issue.reaches('in-review', theirs);
  expect(
    world.github.requests().filter((request) => request.route === route && request.repo === issue.repo),
  ).toMatchObject([{ status: 409 }]);

  world.github.dropReplyOnce(route);
  await issue.postStatus('ci', 'success');
  await issue.reaches('done');
  expect(issue.written('pull.merged')).toMatchObject([{ before: theirs }]);
});

test('with an admin token it still waits: for classic protection, an approval of this head, and a green base', async () => {
  world.github.protectBranch('acme/admin', { requiredChecks: ['lint'], approvals: 1 });
  const issue = await opened(world, 'admin');
  const first = issue.head();
  await issue.postStatus('ci', 'success');
  await issue.review('APPROVE');
  expect(await issue.settles()).toMatchObject({ reason: expect.stringContaining('waits for its checks') });

  await issue.push('extra', '1\n');
  await issue.movesFrom(first);
  const base = issue.git('rev-parse', 'main');
  await issue.postStatus('nightly', 'failure', base);
  for (const name of ['ci', 'lint']) await issue.postStatus(name, 'success');
  await issue.reaches('in-review', '1 approval of');
  await issue.review('APPROVE');
  await issue.reaches('in-review', 'main is red: nightly');

  await issue.postStatus('nightly', 'success', base);
  await issue.reaches('done');
});

test('a merge queue is entered and followed; a stop withdraws from it, and an ejection goes to a person', async () => {
  world.github.addRuleset('acme/queue', { mergeQueue: true });
  const issue = await opened(world, 'queue');
  await issue.postStatus('ci', 'success');
  await issue.reaches('merging', 'is in the merge queue');
  await issue.say('/control stop');
  await issue.reaches('stopped');
  expect(world.github.mergeQueue(issue.repo)).toEqual([]);

  await issue.say('/control retry');
  await issue.reaches('merging', 'is in the merge queue');
  await issue.workflow.cancel();
  await issue.reaches('stopped', 'a cancel in Temporal');
  expect(world.github.mergeQueue(issue.repo)).toEqual([]);

  await issue.workflow.result().catch(() => {});
  await issue.say('/control retry');
  await issue.reaches('merging', 'is in the merge queue');
  await world.github.ejectQueued(issue.repo, issue.pull);
  await issue.reaches('needs-you', 'left the merge queue');
  await issue.say('/control retry');
  await issue.reaches('merging', 'is in the merge queue');
  await world.github.mergeQueued(issue.repo, issue.pull);
  expect(await issue.reaches('done')).toContain('Merged by github-merge-queue');
});

test('by default a person merges; a pull request closed unmerged ends the run, and a new label shares its budget', async () => {
  const issue = await opened(world, 'manual', writes('work'));
  await issue.postStatus('ci', 'success');
  await issue.reaches('in-review', 'is ready for a person');
  await world.github.as('colleague').close(issue.repo, issue.pull);
  await issue.reaches('stopped', 'closed without a merge');
  await issue.ends();

  await issue.relabel();
  expect(await issue.reaches('in-review')).toContain('Sessions: 2 of');
  expect(issue.written('pull.merged')).toEqual([]);
  await issue.merge();
  expect(await issue.reaches('done')).toContain('Merged by maintainer; confirmed on `main`');
  expect(issue.git('branch', '--format=%(refname:short)').split('\n')).toEqual([issue.branch, 'main']);
});
