import { z } from 'zod';
import { logLink } from '../http/job-logs.ts';
import { page, pageQuery } from '../http/paging.ts';
import { type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { findCheckRun, isWorkflow } from '../model/check-results.ts';
import type { CheckRun, WorkflowSuite } from '../model/check-types.ts';
import { rerunFailedJobs } from '../model/checks.ts';
import { found, HttpError } from '../model/errors.ts';
import { renderJob, renderWorkflowRun } from '../render/check.ts';

const filters = pageQuery.extend({
  head_sha: z.string().optional(),
  check_suite_id: z.coerce.number().optional(),
});

function jobOf({ repo, params }: RepoCall): { job: CheckRun; suite: WorkflowSuite } {
  const job = found(findCheckRun(repo, Number(params.job_id)));
  return { job, suite: found(isWorkflow(job.suite) ? job.suite : undefined) };
}

function workflowRunOf({ repo, params }: RepoCall): WorkflowSuite {
  return found(repo.suites.filter(isWorkflow).find(({ workflow }) => workflow.runId === Number(params.run_id)));
}

export const actionRoutes: Route[] = [
  repoRoute('GET /repos/{owner}/{repo}/actions/jobs/{job_id}', {}, (call) => {
    const { job, suite } = jobOf(call);
    return { json: renderJob(call.gh, call.repo, job, suite) };
  }),

  repoRoute('GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs', {}, (call) => {
    const { job } = jobOf(call);
    if (job.status !== 'completed') throw new HttpError(404, 'Not Found');
    return { status: 302, headers: { location: logLink(call.gh, job.log) } };
  }),

  repoRoute('GET /repos/{owner}/{repo}/actions/runs', { query: filters }, async (call) => {
    const { gh, repo, query } = call;
    const suites = repo.suites
      .filter(isWorkflow)
      .filter(({ id, sha }) => sha === (query.head_sha ?? sha) && id === (query.check_suite_id ?? id))
      .reverse();
    const { json, headers } = page(call, suites, (suite) => renderWorkflowRun(gh, repo, suite));
    return { headers, json: { total_count: suites.length, workflow_runs: await Promise.all(json) } };
  }),

  repoRoute('GET /repos/{owner}/{repo}/actions/runs/{run_id}', {}, async (call) => ({
    json: await renderWorkflowRun(call.gh, call.repo, workflowRunOf(call)),
  })),

  repoRoute('POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs', { needs: 'write' }, async (call) => {
    await rerunFailedJobs(call.gh, call.repo, call.actor, workflowRunOf(call));
    return { status: 201, json: {} };
  }),
];
