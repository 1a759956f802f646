import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { z } from 'zod';
import type { WorkflowRun } from '../../core/pull/facts.ts';
import { clip, printable } from '../../core/wording/text.ts';
import type { RepoApi } from './client.ts';
import { hasStatus, unlessStatus } from './errors.ts';

const LOG_LINES = 150;
const LOG_LINE_LENGTH = 500;
const LOG_TIMEOUT_MS = 120_000;

const run = z.object({
  id: z.number(),
  workflow_id: z.number(),
  name: z.string().nullish(),
  check_suite_id: z.number().optional(),
  event: z.string(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  run_attempt: z.number().default(1),
  html_url: z.string(),
});
const runs = z.object({ workflow_runs: z.array(run) }).transform(({ workflow_runs }) => workflow_runs);
/** Asked for by its check run's id, which is also the job's. Were it not, the 404 would only cost a re-run or a log. */
const job = z.object({ run_attempt: z.number().default(1) });

const suite = z.object({
  id: z.number(),
  app: z.object({ slug: z.string().optional() }).nullable(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
});
const suites = z.object({ check_suites: z.array(suite) }).transform(({ check_suites }) => check_suites);

function listRuns(api: RepoApi, head_sha: string): Promise<z.output<typeof runs>> {
  return api.list('/actions/runs', { head_sha }, runs);
}

export async function readWorkflowRuns(api: RepoApi, sha: string): Promise<WorkflowRun[]> {
  const all = await unlessStatus([403, 404], listRuns(api, sha));
  if (!all) return readRunsFromSuites(api, sha);
  return all.map(({ id, check_suite_id, workflow_id, name, event, status, conclusion, run_attempt, html_url }) => ({
    ...{ suite: check_suite_id ?? id, workflow: workflow_id, name: name || `workflow ${workflow_id}`, event },
    ...{ status: status ?? 'queued', conclusion, attempt: run_attempt, url: html_url },
  }));
}

/** Without permission to read Actions, a run's suite still shows how it ended. An empty one can stay queued for ever. */
async function readRunsFromSuites(api: RepoApi, ref: string): Promise<WorkflowRun[]> {
  const all = await api.list('/commits/{ref}/check-suites', { ref }, suites);
  return all
    .filter(({ app, status }) => app?.slug === 'github-actions' && status === 'completed')
    .map(({ id, conclusion }) => ({
      suite: id,
      workflow: id,
      name: 'A workflow',
      status: 'completed',
      conclusion,
      attempt: 1,
    }));
}

/**
 * Makes sure that a run's failed jobs get a second try, or without `jobId` the whole run. False when there will be none:
 * this was the second, or Control may not. GitHub's count of attempts is the record, so a crash cannot cause a third.
 */
export async function ensureRerun(
  api: RepoApi,
  sha: string,
  { suite, jobId }: { suite: number; jobId?: number | undefined },
): Promise<boolean> {
  try {
    const [all, failed] = await Promise.all([
      listRuns(api, sha),
      jobId === undefined ? undefined : api.get('/actions/jobs/{job_id}', { job_id: jobId }, job),
    ]);
    const found = all.find(({ check_suite_id }) => check_suite_id === suite);
    if (!found || (failed && failed.run_attempt > 1)) return false;
    if (found.run_attempt > 1) return failed !== undefined || found.status !== 'completed';
    // Only an ignored job can be keeping it open, perhaps for days, and GitHub re-runs nothing until then.
    if (found.status !== 'completed') return false;
    const path = failed ? '/actions/runs/{run_id}/rerun-failed-jobs' : '/actions/runs/{run_id}/rerun';
    await api.write('POST', path, { run_id: found.id }, z.unknown());
    return true;
  } catch (error) {
    if (hasStatus(error, 403, 404)) return false;
    throw error;
  }
}

/** Whatever their number of tries. GitHub refuses for a run that is under way, and when Control may not. */
export async function rerunFailedJobs(api: RepoApi, sha: string, suiteIds: number[]): Promise<void> {
  const all = suiteIds.length > 0 ? await unlessStatus([403, 404], listRuns(api, sha)) : [];
  for (const { id: run_id, check_suite_id = 0 } of all ?? [])
    if (suiteIds.includes(check_suite_id))
      await unlessStatus(
        [403, 404],
        api.write('POST', '/actions/runs/{run_id}/rerun-failed-jobs', { run_id }, z.unknown()),
      );
}

/** The lines that lead up to a job's last error. What comes after it is only clean-up. */
export async function readJobLogEnd(api: RepoApi, job_id: number, signal: AbortSignal): Promise<string | undefined> {
  const url = await unlessStatus([403, 404, 410], api.locate('/actions/jobs/{job_id}/logs', { job_id }));
  if (!url) return undefined;
  const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(LOG_TIMEOUT_MS)]) });
  if (response.status >= 500) throw new Error(`The log of the job ${job_id} answered ${response.status}.`);
  if (!response.ok || !response.body) return undefined;

  const recent: string[] = [];
  let upToError: string[] | undefined;
  for await (const line of createInterface({ input: Readable.fromWeb(response.body), crlfDelay: Infinity })) {
    if (recent.push(clip(line.replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /, ''), LOG_LINE_LENGTH)) > LOG_LINES)
      recent.shift();
    if (line.includes('##[error]')) upToError = [...recent];
  }
  return printable((upToError ?? recent).join('\n'));
}
