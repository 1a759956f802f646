import { useActivities } from '../../activities/rig.ts';
import { done, run, shop, turns } from '../../world/scripts.ts';
import { SHOP } from '../../world/world.ts';

const ELSEWHERE = 'acme/elsewhere';

const world = useActivities({ repos: { [SHOP]: shop(''), [ELSEWHERE]: shop('') }, config: { repos: [SHOP] } });
const maintainer = () => world.github.as('maintainer');

async function expectSessionNext(issue) {
  expect((await issue.assess()).step.name).toBe('session');
}

async function blockedBy(blocker, agent) {
  const issue = await world.openIssue('Build on it', { agent });
  await maintainer().addBlocker(SHOP, issue.number, blocker.number, blocker.repo);
  await issue.label();
  await issue.reaches('blocked');
  return issue;
}

test("a blocked Issue starts no session, and starts from a base that has its blocker's work", async () => {
  const blocker = await world.label('Lay the floor', { agent: turns([run('echo oak > floor.txt'), done()]) });
  const issue = await blockedBy(blocker, turns([run('cp floor.txt table.txt'), done()]));
  expect((await issue.status()).reason).toBe(`Waits for ${blocker.name}.`);
  await blocker.reaches('in-review');
  expect(await issue.settles()).toMatchObject({ phase: 'blocked', sessions: 0 });

  await blocker.merge();
  await issue.reaches('in-review');
  expect(issue.changedFiles()).toEqual(['table.txt']);
  expect(issue.git('show', `${issue.branch}:table.txt`)).toBe('oak');
});

test('a blocker that was closed by hand blocks until its pull request is merged', async () => {
  const blocker = await world.openIssue('Paint the wall');
  await maintainer().createBranch(SHOP, 'paint');
  await maintainer().commitFile(SHOP, { path: 'wall.txt', content: 'white', branch: 'paint' });
  const draft = { title: 'Paint', head: 'paint', base: 'main', body: `Closes #${blocker.number}` };
  const pull = await maintainer().openPull(SHOP, draft);
  const issue = await blockedBy(blocker);

  await blocker.close();
  await issue.reaches('blocked', `pull request ${pull.number}`);
  const { sha } = await maintainer().merge(SHOP, pull.number);
  await expectSessionNext(issue);

  // The session needs that very commit on its base.
  issue.git('update-ref', 'refs/heads/main', `${sha}^`);
  await expect(issue.advance()).rejects.toThrow(`does not contain ${sha.slice(0, 7)} yet`);
});

test('a blocker may be in a repository that Control does not serve', async () => {
  const blocker = await world.openIssue('Release the library', { repo: ELSEWHERE });
  const issue = await blockedBy(blocker);
  expect((await issue.status()).reason).toBe(`Waits for ${blocker.name}.`);
  await blocker.close();
  await expectSessionNext(issue);
});

test('a blocker that is added later holds back the session', async () => {
  const [issue, blocker] = [await world.label('Queued first'), await world.openIssue('An afterthought')];
  await expectSessionNext(issue);
  await maintainer().addBlocker(SHOP, issue.number, blocker.number);
  await issue.reaches('blocked');
  expect(issue.calls).toEqual([]);
});

test('a cycle is reported with its Issues, and removing a link frees the Issue', async () => {
  const [second, third] = [await world.openIssue('Second'), await world.openIssue('Third')];
  await maintainer().addBlocker(SHOP, second.number, third.number);
  const issue = await blockedBy(second);
  await maintainer().addBlocker(SHOP, third.number, issue.number);

  await issue.reaches('blocked', 'form a cycle');
  const chain = [issue, second, third, issue].map(({ name }) => name).join(' waits for ');
  expect((await issue.status()).reason).toBe(`Its dependencies form a cycle: ${chain}. Remove one of them.`);

  const { data } = await maintainer().request('GET', `/repos/${SHOP}/issues/${second.number}`);
  await maintainer().request('DELETE', `/repos/${SHOP}/issues/${issue.number}/dependencies/blocked_by/${data.id}`);
  await expectSessionNext(issue);
});
