import { z } from 'zod';
import { logLink } from '../http/job-logs.ts';
import { page, pageQuery, type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { findCheckRun, isWorkflow, latestRuns, suitesOn } from '../model/check-results.ts';
import {
  CHECK_STATUSES,
  type CheckApp,
  type CheckRun,
  type CheckSuite,
  CONCLUSIONS,
  type WorkflowSuite,
} from '../model/check-types.ts';
import { checkApp, createCheckRun, rerunJobs, suiteFor, updateCheckRun } from '../model/checks.ts';
import { found, HttpError } from '../model/errors.ts';
import { renderAnnotation, renderCheckRun, renderCheckSuite, renderJob, renderWorkflowRun } from '../render/check.ts';
import { renderRepository } from '../render/repository.ts';
import { bodyText } from './fields.ts';

const progress = z
  .strictObject({
    name: z.string().min(1),
    status: z.enum(CHECK_STATUSES),
    conclusion: z.enum(CONCLUSIONS),
    output: z.strictObject({ title: z.string(), summary: bodyText, text: bodyText.optional() }),
  })
  .partial();

const creation = progress.required({ name: true }).extend({ head_sha: z.string() });

const filters = pageQuery.extend({ filter: z.enum(['latest', 'all']).default('latest') });

/** Any bot counts as an App, so that a script can play CI without signing a JSON Web Token. */
function callingApp({ gh, actor }: RepoCall): CheckApp {
  if (!actor.login.endsWith('[bot]')) throw new HttpError(403, 'You must authenticate via a GitHub App.');
  return checkApp(gh, actor.login.slice(0, -'[bot]'.length));
}

function checkRunOf({ repo, params }: RepoCall): CheckRun {
  return found(findCheckRun(repo, Number(params.check_run_id)));
}

async function suitesOf({ repo, params }: RepoCall): Promise<CheckSuite[]> {
  const sha = await repo.git.resolve(params.ref ?? '');
  if (!sha) throw new HttpError(422, `No commit found for SHA: ${params.ref}`);
  return suitesOn(repo, sha);
}

export const checkRoutes: Route[] = [
  repoRoute('POST /check-runs', { needs: 'write', body: creation }, async (call) => {
    const { gh, repo, body } = call;
    const suite = await suiteFor(gh, repo, body.head_sha, { app: callingApp(call) });
    const run = await createCheckRun(gh, repo, suite, body.name, body);
    return { status: 201, json: renderCheckRun(gh, repo, run) };
  }),

  repoRoute('GET /check-runs/{check_run_id}', {}, (call) => ({
    json: renderCheckRun(call.gh, call.repo, checkRunOf(call)),
  })),

  repoRoute('GET /check-runs/{check_run_id}/annotations', { query: pageQuery }, (call) => {
    const run = checkRunOf(call);
    return page(call, run.annotations, (annotation) => renderAnnotation(call.gh, call.repo, run, annotation));
  }),

  repoRoute('GET /commits/{ref}/check-suites', { query: pageQuery }, async (call) => {
    const { gh, repo } = call;
    const suites = await suitesOf(call);
    const { json, headers } = page(call, suites, async (suite) => ({
      ...(await renderCheckSuite(gh, repo, suite)),
      repository: renderRepository(gh, repo),
    }));
    return { headers, json: { total_count: suites.length, check_suites: await Promise.all(json) } };
  }),

  repoRoute('PATCH /check-runs/{check_run_id}', { needs: 'write', body: progress }, async (call) => {
    const { gh, repo, body } = call;
    const run = checkRunOf(call);
    if (callingApp(call).id !== run.suite.app.id) throw new HttpError(403, 'The check run belongs to another App.');
    await updateCheckRun(gh, repo, run, body);
    return { json: renderCheckRun(gh, repo, run) };
  }),

  repoRoute('GET /commits/{ref}/check-runs', { query: filters }, async (call) => {
    const { gh, repo } = call;
    const runs = (await suitesOf(call))
      .flatMap((suite) => (call.query.filter === 'all' ? suite.runs : latestRuns(suite)))
      .sort((a, b) => b.id - a.id);
    const { json, headers } = page(call, runs, (run) => renderCheckRun(gh, repo, run));
    return { headers, json: { total_count: runs.length, check_runs: json } };
  }),
];

const runFilters = pageQuery.extend({ head_sha: z.string().optional() });

function jobOf({ repo, params }: RepoCall): { job: CheckRun; suite: WorkflowSuite } {
  const job = found(findCheckRun(repo, Number(params.job_id)));
  return { job, suite: found(isWorkflow(job.suite) ? job.suite : undefined) };
}

function workflowRunOf({ repo, params }: RepoCall): WorkflowSuite {
  return found(repo.suites.filter(isWorkflow).find(({ workflow }) => workflow.runId === Number(params.run_id)));
}

export const actionRoutes: Route[] = [
  repoRoute('GET /actions/jobs/{job_id}', {}, (call) => {
    const { job, suite } = jobOf(call);
    return { json: renderJob(call.gh, call.repo, job, suite) };
  }),

  repoRoute('GET /actions/jobs/{job_id}/logs', {}, (call) => {
    const { job } = jobOf(call);
    if (job.status !== 'completed' || job.log === null) throw new HttpError(404, 'Not Found');
    return { status: 302, headers: { location: logLink(call.gh, job.log) } };
  }),

  repoRoute('GET /actions/runs', { query: runFilters }, async (call) => {
    const { gh, repo, query } = call;
    const suites = repo.suites
      .filter(isWorkflow)
      .filter(({ sha }) => sha === (query.head_sha ?? sha))
      .reverse();
    const { json, headers } = page(call, suites, (suite) => renderWorkflowRun(gh, repo, suite));
    return { headers, json: { total_count: suites.length, workflow_runs: await Promise.all(json) } };
  }),

  repoRoute('GET /actions/runs/{run_id}', {}, async (call) => ({
    json: await renderWorkflowRun(call.gh, call.repo, workflowRunOf(call)),
  })),

  repoRoute('POST /actions/runs/{run_id}/rerun-failed-jobs', { needs: 'write' }, async (call) => {
    await rerunJobs(call.gh, call.repo, call.actor, workflowRunOf(call), 'failed');
    return { status: 201, json: {} };
  }),

  repoRoute('POST /actions/runs/{run_id}/rerun', { needs: 'write' }, async (call) => {
    await rerunJobs(call.gh, call.repo, call.actor, workflowRunOf(call), 'all');
    return { status: 201, json: {} };
  }),
];
