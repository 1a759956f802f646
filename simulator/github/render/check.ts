import { readCommit } from '../git/history.ts';
import { latestRuns, suiteResult } from '../model/check-results.ts';
import type { Annotation, CheckRun, CheckSuite, WorkflowSuite } from '../model/check-types.ts';
import { type GitHub, pullsOf } from '../model/state.ts';
import type { Repository } from '../model/types.ts';
import { identity, type Json, lifetime, linksUnder, renderApp, timestamp } from './account.ts';
import { renderPushedCommit } from './commit.ts';
import { apiUrl, renderRepository, webUrl } from './repository.ts';

function pullsAt(gh: GitHub, repo: Repository, sha: string): Json[] {
  const home = { id: repo.id, name: repo.name, url: apiUrl(gh, repo) };
  return pullsOf(repo)
    .filter(({ state, pull }) => state === 'open' && pull.headSha === sha)
    .map(({ number, pull }) => ({
      ...{ id: pull.id, number, url: `${home.url}/pulls/${number}` },
      head: { ref: pull.head, sha, repo: home },
      base: { ref: pull.base, sha: pull.baseSha, repo: home },
    }));
}

export function checkRunUrl(gh: GitHub, repo: Repository, { id, suite }: CheckRun): string {
  return `${webUrl(gh, repo)}/${suite.workflow ? `actions/runs/${suite.workflow.runId}/job` : 'runs'}/${id}`;
}

/** What a check run and its job have in common. */
function renderProgress(gh: GitHub, repo: Repository, run: CheckRun): Json {
  const { id, name, status, conclusion, suite } = run;
  return {
    ...identity('CR', id),
    ...{ name, status, conclusion, head_sha: suite.sha, html_url: checkRunUrl(gh, repo, run) },
    started_at: timestamp(run.startedAt),
    completed_at: run.completedAt ? timestamp(run.completedAt) : null,
  };
}

export function renderCheckRun(gh: GitHub, repo: Repository, run: CheckRun): Json {
  const url = `${apiUrl(gh, repo)}/check-runs/${run.id}`;
  const progress = renderProgress(gh, repo, run);
  const { title = null, summary = null, text = null } = run.output;
  return {
    ...progress,
    ...{ url, details_url: progress.html_url, external_id: '' },
    output: { title, summary, text, annotations_count: run.annotations.length, annotations_url: `${url}/annotations` },
    check_suite: { id: run.suite.id },
    app: renderApp(gh, run.suite.app),
    pull_requests: pullsAt(gh, repo, run.suite.sha),
  };
}

export function renderAnnotation(gh: GitHub, repo: Repository, { suite }: CheckRun, annotation: Annotation): Json {
  const { message, path = '.github', line = 1, level = 'failure' } = annotation;
  return {
    ...{ message, path, annotation_level: level, title: '', raw_details: '' },
    ...{ start_line: line, end_line: line, start_column: null, end_column: null },
    blob_href: `${webUrl(gh, repo)}/blob/${suite.sha}/${path}`,
  };
}

export function renderJob(gh: GitHub, repo: Repository, run: CheckRun, { workflow, branch }: WorkflowSuite): Json {
  const api = apiUrl(gh, repo);
  return {
    ...renderProgress(gh, repo, run),
    ...{ run_id: workflow.runId, run_attempt: run.attempt, workflow_name: workflow.name, head_branch: branch },
    url: `${api}/actions/jobs/${run.id}`,
    run_url: `${api}/actions/runs/${workflow.runId}`,
    check_run_url: `${api}/check-runs/${run.id}`,
    created_at: timestamp(run.startedAt),
    ...{ steps: [], labels: [], runner_id: null, runner_name: null, runner_group_id: null, runner_group_name: null },
  };
}

/** What a check suite and its workflow run have in common. */
async function renderSummary(gh: GitHub, repo: Repository, suite: CheckSuite): Promise<Json> {
  return {
    ...suiteResult(suite),
    head_sha: suite.sha,
    head_branch: suite.branch,
    head_commit: renderPushedCommit(gh, repo, await readCommit(repo.git, suite.sha)),
    pull_requests: pullsAt(gh, repo, suite.sha),
    ...lifetime(suite.createdAt, suite.updatedAt),
  };
}

export async function renderCheckSuite(gh: GitHub, repo: Repository, suite: CheckSuite): Promise<Json> {
  const url = `${apiUrl(gh, repo)}/check-suites/${suite.id}`;
  return {
    ...identity('CS', suite.id),
    ...(await renderSummary(gh, repo, suite)),
    ...{ url, check_runs_url: `${url}/check-runs`, before: null, after: suite.sha },
    app: renderApp(gh, suite.app),
    latest_check_runs_count: latestRuns(suite).length,
  };
}

export async function renderWorkflowRun(gh: GitHub, repo: Repository, suite: WorkflowSuite): Promise<Json> {
  const { runId, runNumber, workflowId, name, event } = suite.workflow;
  const api = apiUrl(gh, repo);
  const url = `${api}/actions/runs/${runId}`;
  const repository = renderRepository(gh, repo);
  return {
    ...identity('WFR', runId),
    ...(await renderSummary(gh, repo, suite)),
    ...{ name, display_title: name, event, path: `.github/workflows/${name.toLowerCase()}.yml` },
    ...{ workflow_id: workflowId, check_suite_id: suite.id, run_number: runNumber, run_attempt: suite.attempt },
    ...{ url, html_url: `${webUrl(gh, repo)}/actions/runs/${runId}`, repository, head_repository: repository },
    ...linksUnder(url, 'jobs logs artifacts cancel rerun'),
    check_suite_url: `${api}/check-suites/${suite.id}`,
    workflow_url: `${api}/actions/workflows/${workflowId}`,
  };
}
