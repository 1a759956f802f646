import { ensureRerun, readWorkflowRuns } from '../../adapters/github/actions.ts';
import { readChecks } from '../../adapters/github/checks.ts';
import { mergeable } from '../core/pull-fixture.ts';
import { installApp, serviceClient } from './clients.ts';
import { REPO, useGitHub } from './setting.ts';

const the = useGitHub();
const tip = () => the.github.branchSha(REPO, 'trunk');
let api;
beforeEach(() => {
  api = serviceClient(the.github, installApp(the.github));
});
const report = (name, conclusion, more = {}) => the.github.reportCheck(REPO, tip(), { name, conclusion, ...more });

async function decision(policy = {}) {
  const issue = mergeable();
  issue.about.rules.checks = [];
  issue.about.head = await readChecks(api, tip());
  Object.assign(issue.about.policy, policy);
  return issue.assess();
}

test('a job that a newer run skipped keeps its failure', async () => {
  await report('test', 'failure');
  await report('label', 'success', { newSuite: true });
  await report('test', 'skipped');
  expect((await decision()).reason).toMatch(/did not pass .*: test\./);
});

test.each([
  ['did not start either', 'The job was not started because your spending limit needs to be increased.'],
  ['are ignored', 'Process completed with exit code 1.'],
])('a job that did not start needs a person, after many failed jobs that %s', async (_case, message) => {
  for (let leg = 0; leg < 21; leg++) await report('many', 'failure', { leg: `${leg}`, annotations: [{ message }] });
  const annotations = [{ message: 'The job was not started because recent account payments have failed.' }];
  await report('last', 'failure', { workflow: 'Other', annotations });
  expect(await decision({ ignored_checks: ['many'] })).toMatchObject({
    phase: 'needs-you',
    reason: expect.stringContaining('last did not start'),
  });
});

test('a cancelled run with no jobs is run again, and only once', async () => {
  const cancel = () => the.github.reportRun(REPO, tip(), { conclusion: 'cancelled' });
  await cancel();
  const [{ suite }] = await readWorkflowRuns(api, tip());
  for (let asked = 0; asked < 2; asked++) expect(await ensureRerun(api, tip(), { suite })).toBe(true);
  expect(await readWorkflowRuns(api, tip())).toMatchObject([{ status: 'queued', attempt: 2 }]);
  await cancel();
  expect(await ensureRerun(api, tip(), { suite })).toBe(false);
  expect(await readWorkflowRuns(api, tip())).toMatchObject([{ conclusion: 'cancelled', attempt: 2 }]);
});

test('a failed job gets no second try while an environment holds its run', async () => {
  const { id, suiteId } = await report('test', 'failure');
  await report('preview', undefined);
  await the.github.reportRun(REPO, tip(), { status: 'waiting' });
  expect((await decision({ ignored_checks: ['preview'] })).step.name).toBe('triage');
  expect(await ensureRerun(api, tip(), { suite: suiteId, jobId: id })).toBe(false);
});
