import { useActivities } from '../../activities/rig.ts';
import { opened, projects } from '../../world/pulls.ts';

const NO_MINUTES =
  'The job was not started because recent account payments have failed or your spending limit needs to be increased.';

const world = useActivities({
  repos: {
    ...projects(['held', 'narrow', 'namesakes', 'cancelled', 'jobless', 'no-log', 'no-runner']),
    ...projects(['minutes', 'nightly'], 'merge: auto\nrequired_checks: [test]'),
  },
});
const reportRun = (issue, run) => world.github.reportRun(issue.repo, issue.head(), run);
const lastPrompt = (issue) => issue.calls.at(-1).prompts.at(-1);

test('a run with no jobs is no pass: while it is queued, awaits approval, or could not start', async () => {
  const issue = await opened(world, 'held');
  await issue.check('lint', 'success', { workflow: 'Lint' });
  await reportRun(issue, { status: 'queued' });
  await issue.reaches('in-review', 'waits for its checks');
  await reportRun(issue, { conclusion: 'action_required' });
  await issue.reaches('needs-you', /CI awaits approval.* write access .*\/actions\/runs\/\d+/);
  for (const conclusion of ['startup_failure', 'failure']) {
    await reportRun(issue, { conclusion });
    await issue.reaches('needs-you', /CI failed before it started a job.*\/actions\/runs\/\d+/);
  }

  await issue.check('test', 'success', { newSuite: true });
  expect(await issue.reaches('in-review', 'is ready for a person')).toContain('Sessions: 1 of');
});

test('without permission to read Actions, the check suite shows that a run awaits approval', async () => {
  const issue = await opened(world, 'narrow');
  world.github.intercept(({ repo, route }) =>
    repo === issue.repo && route.includes('/actions/') ? { status: 403 } : undefined,
  );
  await reportRun(issue, { conclusion: 'action_required' });
  await issue.reaches('needs-you', 'awaits approval');
  await issue.check('test', 'success');
  await issue.reaches('in-review', 'is ready for a person');
});

test('jobs of one name in one run all count, and a re-run replaces only its own first try', async () => {
  const issue = await opened(world, 'namesakes');
  const fails = (log) => issue.check('test', 'failure', { leg: 'linux', log });
  await fails('The first try.');
  await issue.check('test', 'success', { leg: 'macos' });
  await issue.reaches('in-review', 'waits for its checks');
  expect(issue.written('workflow.rerun')).toMatchObject([{ jobs: ['test'] }]);
  await issue.check('test', 'success', { leg: 'linux' });
  await issue.reaches('in-review', 'is ready for a person');

  const first = issue.head();
  await fails('The last try.');
  await issue.check('test', 'success', { leg: 'windows' });
  await issue.movesFrom(first);
  expect(lastPrompt(issue)).toContain('The last try.');
});

test('a cancelled run gives way to a newer run of its workflow, whatever its names and event', async () => {
  const issue = await opened(world, 'cancelled');
  await issue.check(`test (\${{ matrix.node }})`, 'cancelled', { event: 'push' });
  await issue.check('all green', 'failure', { event: 'push' });
  await reportRun(issue, { event: 'push', conclusion: 'cancelled' });
  await reportRun(issue, { event: 'pull_request', status: 'queued' });
  await issue.reaches('in-review', 'waits for its checks');
  await issue.check('test (24)', 'success', { event: 'pull_request' });
  expect(await issue.reaches('in-review', 'is ready for a person')).toContain('Sessions: 1 of');
  expect(issue.written('workflow.rerun')).toEqual([]);
});

test('a run that was cancelled before its first job is run again', async () => {
  const issue = await opened(world, 'jobless');
  await reportRun(issue, { conclusion: 'cancelled' });
  await issue.reaches('in-review', 'waits for its checks');
  expect(issue.written('workflow.rerun')).toMatchObject([{ name: 'CI', jobs: [] }]);
  await issue.check('test', 'success');
  expect(await issue.reaches('in-review', 'is ready for a person')).toContain('Sessions: 1 of');
});

test('when the minutes have run out, on the base too, a person is shown why and no session starts', async () => {
  const issue = await opened(world, 'minutes');
  const unpaid = { log: null, annotations: [{ message: NO_MINUTES }] };
  await issue.check('test', 'failure', { ...unpaid, sha: issue.git('rev-parse', 'main') });
  await issue.check('test', 'failure', unpaid);
  await issue.check('all green', 'failure');
  expect(await issue.reaches('needs-you', NO_MINUTES)).toContain('Sessions: 1 of');
  expect(issue.written('workflow.rerun')).toEqual([]);

  for (const name of ['test', 'all green']) await issue.check(name, 'success');
  await issue.reaches('done');
});

test('a job that no runner took is run again but never repaired, and a check that asks for an action is shown', async () => {
  const issue = await opened(world, 'no-runner');
  const message = 'The job was not acquired by Runner of type hosted even after multiple attempts';
  for (let tries = 0; tries < 2; tries++) {
    await issue.check('test', 'failure', { log: null, annotations: [{ message }] });
    await issue.advance();
  }
  expect(issue.written('workflow.rerun')).toHaveLength(1);
  expect(await issue.reaches('in-review', 'test waits for a runner')).toContain('Sessions: 1 of');

  await issue.check('CLA', 'action_required', { app: 'cla', output: { title: 'Sign the agreement.' } });
  await issue.reaches('needs-you', /CLA asks for an action.*Sign the agreement/);
});

test('where a failed check has no log, the agent gets its annotations', async () => {
  const issue = await opened(world, 'no-log');
  const first = issue.head();
  world.github.forbidReruns(issue.repo);
  await issue.check('test', 'failure', { log: null, annotations: [{ path: 'a.sh', line: 3, message: 'Wanted 3.' }] });
  await issue.check('style', 'failure', { app: 'linter', annotations: [{ path: 'b.sh', message: 'Quote it.' }] });
  await issue.movesFrom(first);
  expect(lastPrompt(issue)).toContain('a.sh:3: Wanted 3.');
  expect(lastPrompt(issue)).toContain('b.sh:1: Quote it.');
});

test("only what a push started makes the base red, excuses a failure, or is the merge commit's check", async () => {
  const issue = await opened(world, 'nightly');
  const sha = issue.git('rev-parse', 'main');
  for (const event of ['schedule', 'workflow_dispatch', 'dynamic', 'issues', 'workflow_run'])
    await issue.check('test', 'failure', { sha, event, workflow: event });
  await issue.check('test', 'failure');
  await issue.advance();
  expect(issue.written('workflow.rerun')).toHaveLength(1);

  await issue.check('build', 'failure', { sha, event: 'push' });
  await issue.check('test', 'success');
  await issue.reaches('in-review', /main is red: build\./);
  await issue.check('build', 'success', { sha, event: 'push' });
  await issue.advance('readback');
  const merged = issue.git('rev-parse', 'main');
  await issue.check('test', 'failure', { sha: merged, event: 'schedule', workflow: 'schedule' });
  await issue.check('build', 'success', { sha: merged });
  expect(await issue.reaches('done')).toContain('Checks on the merge commit: 1 check passed');
});
