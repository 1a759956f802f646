import { currentChecks, startedByPush } from '../../core/pull/workflow-runs.ts';
import { HEAD, mergeable } from './pull-fixture.ts';

const run = (suite, conclusion, more = {}) => ({
  ...{ suite, workflow: 1, name: 'CI', event: 'pull_request', attempt: 1, url: 'URL' },
  ...{ status: conclusion ? 'completed' : 'queued', conclusion, ...more },
});
const job = (id, actionsSuite, name, state) => ({ id, actionsSuite, name, state, line: `suite ${actionsSuite}` });
const skipped = (id, actionsSuite, name) => ({ ...job(id, actionsSuite, name, 'passed'), isSkipped: true });
const review = { event: 'pull_request_review' };
const push = { event: 'push' };

test.each([
  ['a run that skipped everything', [run(1, 'skipped')], [], []],
  ['a run between two jobs', [run(1, null)], [job(1, 1, 'a', 'passed')], ['a passed', 'CI running']],
  ['a run cancelled before its first job', [run(1, 'cancelled')], [], ['CI cancelled']],
  ['a run cancelled between two jobs', [run(1, 'cancelled')], [job(1, 1, 'a', 'passed')], ['a passed', 'CI cancelled']],
  ['a failed run whose jobs passed', [run(1, 'failure')], [job(1, 1, 'a', 'passed')], ['a passed', 'CI failed']],
  ['an end that Control does not know', [run(1, 'novel')], [], ['CI cancelled']],
  [
    'namesakes after a re-run that failed',
    [run(1, 'failure', { attempt: 2 })],
    [job(1, 1, 'a', 'failed'), job(2, 1, 'a', 'passed')],
    ['a failed', 'a passed'],
  ],
  [
    'a first try that is still listed after a re-run passed',
    [run(1, 'success', { attempt: 2 })],
    [job(1, 1, 'a', 'failed'), job(2, 1, 'a', 'passed')],
    ['a passed'],
  ],
  [
    'a failure, and a newer run that passed it',
    [run(1, 'failure'), run(2, 'success')],
    [job(9, 1, 'a', 'failed'), job(2, 2, 'a', 'passed')],
    ['a passed'],
  ],
  [
    'a failure, and a newer run that never tried it',
    [run(1, 'failure'), run(2, 'success')],
    [job(1, 1, 'a', 'failed'), job(2, 2, 'b', 'passed')],
    ['a failed', 'b passed'],
  ],
  [
    'a failure, and a newer run for another event',
    [run(1, 'failure', push), run(2, 'success')],
    [job(1, 1, 'a', 'failed'), job(2, 2, 'a', 'passed')],
    ['a failed', 'a passed'],
  ],
  [
    'a cancel, and a newer run of another workflow',
    [run(1, 'cancelled'), run(2, 'success', { workflow: 2 })],
    [job(1, 1, 'a', 'cancelled'), job(2, 2, 'a', 'passed')],
    ['a cancelled', 'a passed'],
  ],
  [
    'a cancel, and a newer run that skipped everything',
    [run(1, 'cancelled'), run(2, 'skipped')],
    [job(1, 1, 'a', 'cancelled'), job(2, 2, 'a', 'passed')],
    ['a cancelled', 'a passed'],
  ],
  [
    'a cancel, and a newer run that awaits approval',
    [run(1, 'cancelled', push), run(2, 'action_required')],
    [job(1, 1, 'a', 'cancelled')],
    ['CI cancelled'],
  ],
])('what counts of %s', (_case, runs, checks, expected) => {
  expect(currentChecks({ runs, checks }).map(({ name, state }) => `${name} ${state}`)).toEqual(expected);
});

test('a run that an environment holds says so, beside its job', () => {
  const checks = currentChecks({ runs: [run(1, null, { status: 'waiting' })], checks: [job(1, 1, 'a', 'running')] });
  expect(checks[1]).toMatchObject({ state: 'running', waitsFor: "an environment's reviewers or timer, at URL" });
});

test('on the base, a check stays unless its run is known to have had another cause than a push', () => {
  const events = ['push', 'merge_group', undefined, 'schedule', 'pull_request'];
  const runs = events.map((event, index) => run(index + 1, 'failure', { event }));
  const checks = [...runs.map(({ suite }) => job(suite, suite, 'a', 'failed')), { id: 9, line: 'status' }];
  expect(startedByPush({ runs, checks }).checks.map(({ id }) => id)).toEqual([1, 2, 3, 9]);
});

function issueWith(runs, checks, policy = {}) {
  const issue = mergeable();
  issue.about.rules.checks = [];
  issue.about.head.checks = currentChecks({ runs, checks });
  Object.assign(issue.about.policy, policy);
  return issue;
}
const nextFor = (...facts) => issueWith(...facts).assess().reason;
const MERGES = /^Merging/;
const WAITS = /waits for its checks/;

describe.each([
  ['skips every job', [run(2, 'skipped')], [skipped(8, 2, 'test')]],
  ['skips the tests', [run(2, 'success')], [skipped(8, 2, 'test'), job(9, 2, 'label', 'passed')]],
  ['is for a review', [run(2, 'success', review)], [job(9, 2, 'notify', 'passed')]],
])('after a newer run that %s', (_newer, runs, jobs) => {
  test.each([
    ['a queued run', run(1, null), [], WAITS],
    ['a running job', run(1, null, { status: 'in_progress' }), [job(1, 1, 'test (22)', 'running')], WAITS],
    ['a wait for approval', run(1, 'action_required'), [], /awaits approval/],
    ['a failure', run(1, 'failure'), [job(1, 1, 'test', 'failed')], /did not pass .*: test\./],
    ['a failure in a cancelled run', run(1, 'cancelled'), [job(1, 1, 'test', 'failed')], /did not pass .*: test\./],
    ['a cancelled leg', run(1, 'cancelled'), [job(1, 1, 'test (22)', 'cancelled')], /did not pass .*: test \(22/],
    ['a cancelled called job', run(1, 'cancelled'), [job(1, 1, 'test / a', 'cancelled')], /did not pass .*: test \//],
    ['a cancel before any job', run(1, 'cancelled'), [], /did not pass .*: CI\./],
  ])('%s still holds the merge', (_older, older, olderJobs, next) => {
    expect(nextFor([older, ...runs], [...olderJobs, ...jobs])).toMatch(next);
  });

  test('a required leg that passed is still reported', () => {
    const checks = [job(1, 1, 'test (22)', 'passed'), ...jobs];
    expect(nextFor([run(1, 'success'), ...runs], checks, { required_checks: ['test (22)'] })).toMatch(MERGES);
  });
});

test.each([
  [
    'an older run is still going, though a newer one passed',
    [run(1, null), run(2, 'success')],
    [job(1, 1, 'a', 'running'), job(2, 2, 'a', 'passed')],
    WAITS,
  ],
  [
    'a job failed, then passed, then was skipped',
    [run(1, 'failure'), run(2, 'success'), run(3, 'success')],
    [job(1, 1, 'a', 'failed'), job(2, 2, 'a', 'passed'), skipped(3, 3, 'a'), job(4, 3, 'b', 'passed')],
    MERGES,
  ],
  [
    'a leg was cancelled, and its matrix then skipped under the name in the file',
    [run(1, 'cancelled'), run(2, 'success')],
    [job(1, 1, 'On linux', 'cancelled'), skipped(2, 2, `On \${{ matrix.os }}`), job(3, 2, 'b', 'passed')],
    /did not pass .*: On linux/,
  ],
  [
    'a job failed, and a newer run has so far started only an ignored one',
    [run(1, 'failure'), run(2, null)],
    [job(1, 1, 'a', 'failed'), job(2, 2, 'preview', 'running')],
    WAITS,
  ],
  [
    "a bot's run was cancelled, and its last one skipped",
    [run(1, 'success', { workflow: 2 }), run(2, 'cancelled', review), run(3, 'skipped', review)],
    [job(1, 1, 'a', 'passed'), skipped(2, 3, 'bot')],
    MERGES,
  ],
  ['the later of two runs was cancelled', [run(1, 'success'), run(2, 'cancelled', push)], [], MERGES],
  ['the later was cancelled, and the first goes on', [run(1, null), run(2, 'cancelled', push)], [], WAITS],
  [
    'the later was cancelled, and the first failed',
    [run(1, 'failure'), run(2, 'cancelled')],
    [job(1, 1, 'a', 'failed')],
    /did not pass .*: a\./,
  ],
  ['both were cancelled', [run(1, 'cancelled'), run(2, 'cancelled', push)], [], /did not pass .*: CI\./],
  ['a cancelled run has no known event', [run(1, 'cancelled', { event: undefined })], [], /did not pass/],
  ['a run failed at start-up', [run(1, 'startup_failure')], [], /need a person: CI failed before/],
])('what comes next when %s', (_case, runs, checks, next) => {
  expect(nextFor(runs, checks, { ignored_checks: ['preview'] })).toMatch(next);
});

test('a run that is cancelled again after its re-run is left to a person', () => {
  const issue = issueWith([run(1, 'cancelled')], []);
  expect(issue.assess().step.name).toBe('triage');
  issue.apply('ci-rerun', { sha: HEAD, suite: 1, checks: [1] });
  expect(issue.assess().reason).toContain('CI waits for a person to run it again');
});

test.each([
  ['an ignored job', ['preview'], {}, MERGES],
  ['an ignored job and another', ['preview', 'deploy'], {}, /CI waits for an environment/],
  ['an ignored job that is required', ['preview'], { required_checks: ['preview'] }, /CI waits for an environment/],
  ['no job that is listed yet', [], {}, /CI waits for an environment/],
])('an environment holds %s', (_case, held, policy, next) => {
  const jobs = [job(1, 1, 'test', 'passed'), ...held.map((name, index) => job(index + 2, 1, name, 'running'))];
  const runs = [run(1, null, { status: 'waiting' })];
  expect(nextFor(runs, jobs, { ignored_checks: ['preview'], ...policy })).toMatch(next);
});

test.each([
  ['failed at start-up is red', 'startup_failure', 'passed', /main is red: CI\./],
  ['failed at start-up excuses no job of that name', 'startup_failure', 'failed', /did not pass .*: CI\./],
  ['was cancelled is not red', 'cancelled', 'passed', MERGES],
])('a base whose run %s', (_case, conclusion, state, next) => {
  const issue = issueWith([], [job(1, 1, 'CI', state)]);
  issue.about.base.checks = currentChecks(startedByPush({ runs: [run(5, conclusion, push)], checks: [] }));
  expect(issue.assess().reason).toMatch(next);
});
