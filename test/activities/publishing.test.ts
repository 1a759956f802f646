import { difference, pick } from 'es-toolkit';
import { done, FIX, gate, run, turns } from '../world/scripts.ts';
import { SHOP } from '../world/world.ts';
import { useActivities } from './rig.ts';

const world = useActivities();

test("a refused push shows git's reason, is not tried again, and keeps the commit for a retry", async () => {
  const heal = await world.github.refusePushes(SHOP, 'Commits must be signed');
  const pushes = () => world.github.requests().filter(({ route }) => route === 'git push').length;
  const before = pushes();
  const issue = await world.label('Fix the total');
  const [, sha] = /clean checkout of (\w+)/.exec(await issue.reaches('needs-you', 'Commits must be signed'));
  await issue.settles();
  expect(pushes()).toBe(before + 1);
  expect(issue.pulls).toEqual([]);

  await heal();
  await issue.comment('/control retry');
  expect(await issue.reaches('in-review')).toContain('Sessions: 1 of');
  expect(issue.pulls[0].headSha).toBe(sha);
});

test("a person's branch of the same name is never overwritten", async () => {
  const issue = await world.openIssue('Fix the total');
  await world.github.as('colleague').createBranch(SHOP, issue.branch);
  const theirs = await world.github
    .as('colleague')
    .commitFile(SHOP, { path: 'mine', content: '1', branch: issue.branch });
  await issue.label();
  await issue.reaches('needs-you', 'which Control did not push');
  expect(world.github.branchSha(SHOP, issue.branch)).toBe(theirs);
});

test('a later change goes on top of the published one, and is claimed only once the pull request shows it', async () => {
  const issue = await world.label('Fix the total', {
    agent: turns([run(FIX), done()], [run('echo 1 > more'), done('More.')]),
  });
  await issue.reaches('in-review');
  const first = issue.pulls[0].headSha;
  const catchUp = world.github.lagPullHeads();
  await issue.comment('/control tell Add more.');
  const { sha } = await issue.advance('publish');
  await expect(world.run('publish', { issue: issue.ref, sha })).rejects.toThrow('does not show');
  expect(world.github.branchSha(SHOP, issue.branch)).toBe(sha);
  expect((await issue.assess()).status.phase).toBe('verifying');

  await catchUp();
  await issue.reaches('in-review', issue.pulls[0].headSha);
  expect(issue.git('rev-parse', `${issue.branch}^`)).toBe(first);
  expect(issue.pulls).toMatchObject([{ body: expect.stringContaining(issue.pulls[0].headSha) }]);
});

test('a status comment that someone deleted comes back with the next change', async () => {
  const issue = await world.label('Fix the total', { labels: ['agent:nobody'] });
  await issue.reaches('needs-you');
  const [{ id }] = world.github.comments(SHOP, issue.number);
  await world.github.as('maintainer').request('DELETE', `/repos/${SHOP}/issues/comments/${id}`);
  await issue.unlabel('agent:nobody');
  await issue.reaches('stopped');
  expect(issue.labels).toEqual([]);
});

test('when the default branch is renamed during a run, the pull request targets the new name', async () => {
  const finishing = gate(done());
  const issue = await world.label('Fix the total', { agent: turns([run(FIX), finishing]) });
  await issue.advanceTo(finishing.reached);
  await world.github.as('maintainer').request('POST', `/repos/${SHOP}/branches/main/rename`, { new_name: 'trunk' });
  finishing.open();
  await issue.reaches('in-review');
  expect(issue.pulls).toMatchObject([{ base: 'trunk' }]);
});

test("a stranger's pull request from the branch is not adopted, and the commit still gets its own", async () => {
  const issue = await world.openIssue('Fix the total', { agent: turns([run(FIX), done('Adds now.')], [done()]) });
  const { defaultBranch: base } = world.github.repository(SHOP);
  const heal = world.github.intercept(async ({ phase, route }) => {
    if (phase !== 'before' || route !== 'POST /repos/{owner}/{repo}/pulls') return;
    heal();
    await world.github.as('stranger').openPull(SHOP, { title: 'Mine', head: issue.branch, base });
  });
  await issue.label();
  await issue.reaches('needs-you', 'A pull request already exists');

  await world.github.as('maintainer').close(SHOP, issue.pulls[0].number);
  await issue.comment('/control tell Try again.');
  await issue.reaches('in-review');
  expect(issue.pulls[1]).toMatchObject({
    author: world.login,
    state: 'open',
    body: expect.stringContaining('Adds now.'),
  });
});

test('publish runs with only the ports in its row of the table, and is handed no other', async () => {
  const issue = await world.label('Fix the total');
  const { sha } = await issue.advance('publish');
  const own = pick(world.ports, ['config', 'records', 'store', 'github', 'host', 'mirrors', 'markdown', 'redactor']);
  const refuse = (name) => ({
    enumerable: true,
    get() {
      throw new Error(`It took the port ${name}.`);
    },
  });
  const others = difference(Object.keys(world.ports), Object.keys(own)).map((name) => [name, refuse(name)]);
  expect(others.length).toBeGreaterThan(0);

  await world.run('publish', { issue: issue.ref, sha }, Object.defineProperties(own, Object.fromEntries(others)));
  expect(issue.pulls).toMatchObject([{ headSha: sha, state: 'open' }]);
});
