import { projects, writes } from '../../world/pulls.ts';
import { done, gate, run, turns } from '../../world/scripts.ts';
import { useWorld } from '../../world/world.ts';

const WORKFLOW = '.github/workflows/ci.yml';
const OPEN_PULL = 'POST /repos/{owner}/{repo}/pulls';
const world = useWorld({
  app: {},
  repos: {
    ...projects(['behind', 'edits'], '', { [WORKFLOW]: 'on: push\n' }),
    ...projects(['passing', 'clash', 'forbidden', 'no-pulls']),
  },
});

const pushesTo = ({ repo }) =>
  world.github.requests().filter((request) => request.route === 'git push' && request.repo === repo);
const start = (name, agent = writes('work')) => world.label('Do it', { repo: `acme/${name}`, agent });

test('a new branch that is behind on a workflow file is replayed on the base, with no session', async () => {
  const finishing = gate(done());
  const issue = await start('behind', turns([run('echo 1 > work'), finishing]));
  await finishing.reached;
  const base = await world.github.as('colleague').commitFile(issue.repo, { path: WORKFLOW, content: 'on: fork\n' });
  finishing.open();
  const status = await issue.reaches('in-review', 'Sessions: 1 of');
  expect(status).toContain(`clean checkout of ${issue.pulls[0].headSha}`);
  expect(issue.git('rev-parse', `${issue.branch}^`)).toBe(base);
  expect(pushesTo(issue)).toHaveLength(2);
});

test('a change to a workflow file is refused for good, and names the permission', async () => {
  const issue = await start('edits', writes(WORKFLOW));
  await issue.reaches('needs-you', 'protected path');
  await issue.comment(`/control allow ${WORKFLOW}`);
  expect(await issue.reaches('needs-you', 'lacks the Workflows permission')).toContain(
    `(refusing to allow a GitHub App to create or update workflow \`${WORKFLOW}\` without \`workflows\` permission)`,
  );
  expect(pushesTo(issue)).toHaveLength(1);
});

test('refusals that pass by themselves need nobody', async () => {
  const timeout = 'Unable to determine if workflow can be created or updated due to timeout';
  const allow = await world.github.refusePushes('acme/passing', timeout);
  const heal = world.github.intercept(async ({ phase, route }) => {
    if (phase !== 'after' || route !== 'git push') return;
    heal();
    await allow();
    world.github.failOnce('git push', 401);
  });
  world.github.failOnce(OPEN_PULL, 422, { message: 'Validation Failed: was submitted too quickly' });
  const issue = await start('passing');
  await issue.reaches('in-review');
  expect(pushesTo(issue).map(({ status }) => status)).toEqual([200, 401, 200]);
  expect(world.github.requests().filter(({ route, fault }) => route === OPEN_PULL && fault)).toHaveLength(1);
});

test('a branch named "control" is in the way until it is renamed', async () => {
  const maintainer = world.github.as('maintainer');
  await maintainer.createBranch('acme/clash', 'control');
  const issue = await start('clash');
  await issue.reaches('needs-you', 'clashes with an existing branch');
  expect(pushesTo(issue)).toHaveLength(1);
  await maintainer.request('POST', '/repos/acme/clash/branches/control/rename', { new_name: 'controls' });
  await issue.comment('/control retry');
  await issue.reaches('in-review', 'Sessions: 1 of');
});

test.each([
  ['forbidden', 'git push', 403, 'may not write to the repository'],
  ['no-pulls', OPEN_PULL, 404, 'settings turn them off'],
])('in acme/%s, a person hears at once why %s gets %i', async (name, route, status, cause) => {
  world.github.failOnce(route, status);
  const issue = await start(name);
  await issue.reaches('needs-you', cause);
  await issue.comment('/control retry');
  await issue.reaches('in-review', 'Sessions: 1 of');
});
