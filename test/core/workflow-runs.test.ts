import { currentChecks, startedByPush } from '../../core/pull/workflow-runs.ts';

const run = (suite, conclusion, more = {}) => ({
  ...{ suite, workflow: 1, name: 'CI', event: 'pull_request', attempt: 1, url: 'URL' },
  ...{ status: conclusion ? 'completed' : 'queued', conclusion, ...more },
});
const job = (id, actionsSuite, name, state) => ({ id, actionsSuite, name, state, line: `suite ${actionsSuite}` });
const push = { event: 'push' };

test.each([
  ['a run that skipped everything', [run(1, 'skipped')], [], []],
  ['a run between two jobs', [run(1, null)], [job(1, 1, 'a', 'passed')], ['a passed', 'CI running']],
  ['a run cancelled before its first job', [run(1, 'cancelled')], [], ['CI cancelled']],
  ['a run cancelled between two jobs', [run(1, 'cancelled')], [job(1, 1, 'a', 'passed')], ['a passed', 'CI cancelled']],
  ['a failed run whose jobs passed', [run(1, 'failure')], [job(1, 1, 'a', 'passed')], ['a passed', 'CI cancelled']],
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
