import { useActivities } from '../../activities/rig.ts';
import { eventually } from '../../support/eventually.ts';
import { projects, withPull, writes } from '../../world/pulls.ts';
import { done, gate, run, turns } from '../../world/scripts.ts';

const REPO = 'acme/shop';
const world = useActivities({ repos: projects(['shop'], 'merge: auto\nplan: always\nchallenge: always\n') });
const colleague = () => world.github.as('colleague');
const TEXT = { title: 'My change', body: 'My words.' };
let branches = 0;

async function pushed(files) {
  const branch = `feature/mine-${++branches}`;
  await colleague().createBranch(REPO, branch);
  for (const [path, content] of Object.entries(files)) await colleague().commitFile(REPO, { path, content, branch });
  return branch;
}

/** Someone's open pull request, with no label yet. */
async function theirPull(files, agent, by = 'colleague') {
  const branch = await pushed(files);
  const { number } = await world.github.as(by).openPull(REPO, { ...TEXT, head: branch, base: 'main' });
  return withPull(Object.assign(world.adopt(REPO, number, agent), { branch }));
}

const contains = (issue, commit) => issue.git('merge-base', commit, issue.branch) === commit;

test("it repairs CI, follows tell and answers on top of the author's commits, and leaves the rest to people", async () => {
  const issue = await theirPull({ work: '1\n', '.github/labels.yml': '[]\n' }, writes('work'));
  const theirs = issue.head();
  await issue.label();
  await issue.reaches('in-review', 'ready for a person');
  expect([issue.calls, issue.head()]).toEqual([[], theirs]);

  await issue.postStatus('ci', 'failure');
  const repaired = await issue.movesFrom(theirs);
  expect(issue.calls[0].prompts[0]).toMatch(/helping with a pull request[\s\S]*My words[\s\S]*CI failed/);
  await issue.comment('/control tell Add more.');
  await issue.movesFrom(repaired);
  await issue.review('COMMENT', { comments: [{ path: 'work', line: 1, body: 'And more' }] }, 'maintainer');
  await issue.reaches('in-review', 'ready for a person');
  expect(world.github.threads(REPO, issue.pull)[0].comments[1].body).toContain(`Fixed in ${issue.head()}`);
  expect([contains(issue, theirs), (await issue.status()).sessions, issue.pulls]).toEqual([
    true,
    3,
    [expect.objectContaining({ ...TEXT, state: 'open' })],
  ]);

  await issue.merge();
  await issue.reaches('done');
  expect(world.github.branchSha(REPO, issue.branch)).toBe(issue.head());
});

test('its own commit is held for a protected path', async () => {
  const issue = await theirPull(
    { 'ok-mine.sh': 'false\n' },
    turns([run('echo true > ok-mine.sh; echo x > CODEOWNERS'), done()]),
  );
  const theirs = issue.head();
  await issue.label();
  await issue.reaches('needs-you', 'protected path: CODEOWNERS');
  expect([issue.head(), issue.labels]).toEqual([theirs, ['agent', 'control:needs-you']]);
  await issue.comment('/control allow CODEOWNERS');
  await issue.movesFrom(theirs);
});

test("a dependency bot's conflict is resolved by a merge", async () => {
  world.github.addUser('dependabot[bot]', 'write', { type: 'Bot' });
  const issue = await theirPull(
    { version: '2\n', 'check.sh': 'true\n' },
    turns([run('echo 3 > version'), done()]),
    'dependabot[bot]',
  );
  const theirs = issue.head();
  const base = await issue.moveBase('version', '1\n');
  await issue.label();
  await issue.reaches('in-review', 'ready for a person');
  expect([(await issue.status()).sessions, issue.statusComments[0]]).toEqual([1, expect.not.stringContaining('⚠️')]);
  expect(issue.git('log', '-1', '--format=%P', issue.branch)).toBe(`${theirs} ${base}`);
});

test("what the author pushes during a session stays under Control's commit", async () => {
  const finishing = gate(done());
  const issue = await theirPull({ 'ok-mine.sh': 'false\n' }, turns([run('echo true > ok-mine.sh'), finishing]));
  await issue.label();
  await issue.advanceTo(finishing.reached);
  const later = await issue.push('more', '1\n');
  finishing.open();
  await issue.reaches('in-review', 'ready for a person');
  expect(issue.git('rev-parse', `${issue.branch}^`)).toBe(later);
});

test('of what was said before the label, only what is still open is answered', async () => {
  const issue = await theirPull({ notes: '1\n2\n' }, turns([done('As it must.')]));
  const comments = ['Settled?', 'Still open?'].map((body, index) => ({ path: 'notes', line: index + 1, body }));
  await issue.review('REQUEST_CHANGES', { body: 'An old objection' }, 'maintainer');
  await issue.review('APPROVE', { comments }, 'maintainer');
  await issue.say('Some old talk');
  await colleague().resolveThread(world.github.threads(REPO, issue.pull)[0].id);
  const saidAt = Math.floor(Date.now() / 1000);
  await eventually(() => expect(Math.floor(Date.now() / 1000)).toBeGreaterThan(saidAt));
  await issue.label();
  await issue.reaches('in-review', 'ready for a person');
  expect(world.github.threads(REPO, issue.pull).map((thread) => thread.comments.length)).toEqual([1, 2]);
  expect(issue.answers()).toEqual(issue.statusComments);
});

test.each([
  [
    'comes from a fork',
    async () =>
      world.github.openPullFromFork('stranger', REPO, { ...TEXT, head: await pushed({ a: '1' }), base: 'main' }),
  ],
  [
    'is the default branch or is protected',
    async () => {
      const { number, branch } = await theirPull({ b: '1' });
      world.github.protectBranch(REPO, { branch });
      return number;
    },
  ],
])('a pull request is refused that %s', async (why, open) => {
  const issue = world.adopt(REPO, await open());
  await issue.label();
  await issue.reaches('needs-you', why);
  await issue.comment('/control retry');
  await issue.settles();
  expect([issue.calls, (await issue.record()).work.delivery, issue.comments.length]).toEqual([
    [],
    { state: 'none' },
    3,
  ]);
});

test('a message from before the label is followed, and answered if it needs no commit', async () => {
  const issue = await theirPull({ c: '1' }, turns([done('It has one already.')]));
  await issue.comment('/control tell Add a test.');
  await issue.settles();
  const saidAt = Math.floor(Date.now() / 1000);
  await eventually(() => expect(Math.floor(Date.now() / 1000)).toBeGreaterThan(saidAt));
  await issue.label();
  await issue.reaches('in-review', 'ready for a person');
  expect(issue.answers().filter((body) => !issue.statusComments.includes(body))).toEqual([
    expect.stringContaining('It has one already.'),
  ]);
});
