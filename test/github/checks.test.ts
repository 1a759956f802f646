import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { createAppAuth } from '@octokit/auth-app';
import { REPO, refusal, SHOP, useGitHub } from './setting.ts';

const the = useGitHub();
const tip = () => the.github.branchSha(REPO, 'trunk');
const list = async (filters = {}) => (await the.api.checks.listForRef({ ...SHOP, ref: tip(), ...filters })).data;

test('a reported check is one run until it completes', async () => {
  const { github } = the;
  const { head } = await the.propose('fix');
  const started = await github.reportCheck(REPO, head.sha, { name: 'test' });
  expect(started).toMatchObject({ status: 'in_progress', conclusion: null });
  await github.reportCheck(REPO, head.sha, { name: 'test', conclusion: 'failure', output: { summary: '1 failed' } });

  expect((await list({ ref: 'fix' })).check_runs).toMatchObject([
    {
      ...{ id: started.id, status: 'completed', conclusion: 'failure', output: { summary: '1 failed' } },
      ...{ app: { slug: 'github-actions' }, check_suite: { id: started.suiteId }, pull_requests: [{ number: 1 }] },
    },
  ]);
  expect(the.webhookNames().slice(-3)).toEqual(['check_run.created', 'check_run.completed', 'check_suite.completed']);
  expect(the.webhooks.at(-1).payload.check_suite).toMatchObject({ head_sha: head.sha, pull_requests: [] });
  await expect(github.reportCheck(REPO, 'f'.repeat(40), { name: 'test' })).rejects.toThrow('No commit found');
  await expect(github.reportCheck(REPO, tip(), { name: 'test', status: 'completed' })).rejects.toThrow('conclusion');
  expect(github.checks(REPO, tip())).toEqual([]);
});

test('the latest filter hides an old run only within its suite', async () => {
  const { api, github } = the;
  const report = (more) => github.reportCheck(REPO, tip(), { name: 'test', conclusion: 'failure', ...more });
  await report({});
  const second = await report({});
  const nightly = await report({ workflow: 'Nightly' });
  const again = await report({ newSuite: true, conclusion: 'success' });
  const outside = await report({ app: 'buildbot' });

  expect((await list()).check_runs.map(({ id }) => id)).toEqual([outside.id, again.id, nightly.id, second.id]);
  expect((await list({ filter: 'all' })).total_count).toBe(5);
  const runs = (await api.actions.listWorkflowRunsForRepo({ ...SHOP, head_sha: tip() })).data.workflow_runs;
  expect(runs).toMatchObject([
    { name: 'CI', check_suite_id: again.suiteId, conclusion: 'success', run_attempt: 1, event: 'push' },
    { name: 'Nightly', conclusion: 'failure' },
    { name: 'CI', workflow_id: runs[0].workflow_id, run_attempt: 2 },
  ]);
  expect(runs[1].workflow_id).not.toBe(runs[0].workflow_id);
  expect((await api.actions.listWorkflowRunsForRepo({ ...SHOP, head_sha: 'f'.repeat(40) })).data.total_count).toBe(0);
  await expect(api.actions.getJobForWorkflowRun({ ...SHOP, job_id: outside.id })).rejects.toMatchObject(refusal(404));
});

test('check runs, statuses and comparisons come in pages', async () => {
  const { admin, api, github } = the;
  const base = tip();
  for (const path of ['a', 'b']) await admin.commitFile(REPO, { path, content: path });
  for (const name of ['a', 'b', 'c']) {
    await github.reportCheck(REPO, tip(), { name });
    await admin.setStatus(REPO, tip(), name, name === 'c' ? 'failure' : 'success');
  }
  const firstTwo = { ...SHOP, ref: tip(), per_page: 2 };
  expect(await api.paginate(api.checks.listForRef, firstTwo)).toHaveLength(3);
  const { data, headers } = await api.repos.getCombinedStatusForRef(firstTwo);
  expect(data).toMatchObject({ state: 'failure', total_count: 3, statuses: [{ context: 'a' }, { context: 'b' }] });
  expect(headers.link).toContain('rel="next"');
  const compare = (page) =>
    api.repos.compareCommitsWithBasehead({ ...SHOP, basehead: `${base}...trunk`, per_page: 1, page });
  expect((await compare(1)).data).toMatchObject({ status: 'ahead', files: [{ filename: 'a' }, { filename: 'b' }] });
  expect((await compare(2)).data).toMatchObject({ total_commits: 2, commits: [{ sha: tip() }], files: [] });
});

test('only an App creates check runs, and changes only its own', async () => {
  const { api, github } = the;
  const ci = the.client(github.addUser('buildbot[bot]', 'write'));
  const other = the.client(github.addUser('other[bot]', 'write'));
  const run = { ...SHOP, name: 'build', head_sha: tip() };
  await expect(api.checks.create(run)).rejects.toMatchObject(refusal(403, 'GitHub App'));
  const { data } = await ci.checks.create(run);
  expect(data).toMatchObject({ status: 'queued', app: { slug: 'buildbot' } });

  const which = { ...SHOP, check_run_id: data.id };
  await expect(other.checks.update({ ...which, conclusion: 'success' })).rejects.toMatchObject(refusal(403));
  await ci.checks.update({ ...which, conclusion: 'timed_out', output: { title: 'Slow', summary: 'Too slow' } });
  expect((await api.checks.get(which)).data).toMatchObject({ conclusion: 'timed_out', output: { title: 'Slow' } });
  expect(github.writes()).toMatchObject([{ kind: 'check.created' }, { kind: 'check.updated', text: 'timed_out' }]);
});

test("a job's log is behind a redirect that needs no token", async () => {
  const { api, github } = the;
  const { id, runId } = await github.reportCheck(REPO, tip(), { name: 'test', workflow: 'Tests' });
  const job = { ...SHOP, job_id: id };
  await expect(api.actions.downloadJobLogsForWorkflowRun(job)).rejects.toMatchObject(refusal(404));
  await github.reportCheck(REPO, tip(), {
    name: 'test',
    workflow: 'Tests',
    conclusion: 'failure',
    log: 'Expected 3\n',
  });

  expect((await api.actions.getJobForWorkflowRun(job)).data).toMatchObject({
    ...{ run_id: runId, run_attempt: 1, workflow_name: 'Tests' },
    check_run_url: `${github.url}/repos/${REPO}/check-runs/${id}`,
  });
  const { data, url } = await api.actions.downloadJobLogsForWorkflowRun(job);
  expect(data).toBe('Expected 3\n');
  expect(github.requests().at(-2).status).toBe(302);
  expect(await (await fetch(url)).text()).toBe('Expected 3\n');
});

test('a re-run queues the failed jobs of a finished run, in the same suite', async () => {
  const { api, github } = the;
  const { runId, suiteId } = await github.reportCheck(REPO, tip(), { name: 'test', conclusion: 'failure' });
  const run = { ...SHOP, run_id: runId };
  const rerun = () => api.actions.reRunWorkflowFailedJobs(run);
  await github.reportCheck(REPO, tip(), { name: 'lint' });
  await expect(rerun()).rejects.toMatchObject(refusal(403, 'already running'));
  await github.reportCheck(REPO, tip(), { name: 'lint', conclusion: 'success' });
  await expect(github.as('triage').rerunFailedJobs(REPO, runId)).rejects.toThrow('403');
  const allow = github.forbidReruns(REPO);
  await expect(rerun()).rejects.toMatchObject(refusal(403));
  allow();

  expect((await rerun()).status).toBe(201);
  expect(github.writes().at(-1)).toMatchObject({
    kind: 'workflow.rerun',
    actor: 'control',
    sha: tip(),
    jobs: ['test'],
  });
  expect((await api.actions.getWorkflowRun(run)).data).toMatchObject({
    run_attempt: 2,
    status: 'queued',
    conclusion: null,
  });
  await github.reportCheck(REPO, tip(), { name: 'test', conclusion: 'success' });
  expect(github.checks(REPO)).toMatchObject([
    { name: 'test', conclusion: 'failure', attempt: 1 },
    { name: 'lint', attempt: 1 },
    { name: 'test', conclusion: 'success', attempt: 2, suiteId },
  ]);
  await expect(rerun()).rejects.toMatchObject(refusal(403, 'cannot be retried'));
});

test('an App re-runs jobs only with write permission for Actions', async () => {
  const { api, github } = the;
  const keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const privateKey = keys.privateKey.export({ type: 'pkcs8', format: 'pem' });
  const { runId } = await github.reportCheck(REPO, tip(), { name: 'test', conclusion: 'failure' });
  async function rerunAs(id, permissions) {
    const { installationId } = github.addApp({ id, slug: `app-${id}`, publicKey: keys.publicKey, permissions });
    const auth = createAppAuth({ appId: id, privateKey, installationId, request: the.client(undefined).request });
    const { token } = await auth({ type: 'installation' });
    return the.client(token).actions.reRunWorkflowFailedJobs({ ...SHOP, run_id: runId });
  }
  await expect(rerunAs(1, {})).rejects.toMatchObject(refusal(403, 'not accessible'));
  await rerunAs(2, { actions: 'write' });
  expect((await api.actions.getWorkflowRun({ ...SHOP, run_id: runId })).data.run_attempt).toBe(2);
});
