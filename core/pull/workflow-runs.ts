// What the runs of GitHub Actions say beyond their jobs: which jobs still count, and what no job shows.

import { oneLine } from '../wording/text.ts';
import type { CiCheck } from './facts.ts';

export interface WorkflowRun {
  /** Its check suite. A later run has a higher one. */
  suite: number;
  workflow: number;
  name: string;
  /** What started it. Unknown without permission to read Actions. */
  event?: string | undefined;
  status: string;
  conclusion: string | null;
  attempt: number;
  url?: string | undefined;
}

/** All that GitHub lists for one commit. */
export interface CommitCi {
  runs: WorkflowRun[];
  checks: CiCheck[];
}

export const PASSING_CONCLUSIONS = ['success', 'neutral', 'skipped'];
export const FAILING_CONCLUSIONS = ['failure', 'timed_out', 'startup_failure'];
const PUSH_EVENTS = ['push', 'merge_group'];

/** GitHub also attaches scheduled runs, and those for any Issue or comment, to the default branch's newest commit. */
export function startedByPush({ runs, checks }: CommitCi): CommitCi {
  const others = new Set(runs.filter(({ event }) => event && !PUSH_EVENTS.includes(event)).map(({ suite }) => suite));
  return {
    runs: runs.filter(({ suite }) => !others.has(suite)),
    checks: checks.filter(({ actionsSuite = 0 }) => !others.has(actionsSuite)),
  };
}

/** The checks that no later try has replaced, and one more for each run whose jobs do not show how it stands. */
export function currentChecks({ runs, checks }: CommitCi): CiCheck[] {
  const bySuite = Map.groupBy(checks, ({ actionsSuite }) => actionsSuite);
  const jobsOf = ({ suite }: WorkflowRun): CiCheck[] => bySuite.get(suite) ?? [];
  const replaced = new Set<CiCheck>();
  const standIns: CiCheck[] = [];
  for (const run of runs) {
    const jobs = jobsOf(run);
    const next = successorOf(run, runs);
    for (const job of jobs)
      if (next ? !outlasts(job, run, next, jobsOf(next)) : isEarlierTry(job, run, jobs)) replaced.add(job);
    const standing = next ? undefined : unshownStanding(run, jobs);
    if (standing) standIns.push({ id: run.suite, name: run.name, line: `run ${run.suite}`, isRun: true, ...standing });
  }
  return [...checks.filter((check) => !replaced.has(check)), ...standIns];
}

/** `concurrency` cancels a run for one of any event. One that then skips every job has not taken its place. */
function successorOf(run: WorkflowRun, runs: WorkflowRun[]): WorkflowRun | undefined {
  const later = runs.filter(({ workflow, suite }) => workflow === run.workflow && suite > run.suite);
  return later
    .toSorted((a, b) => a.suite - b.suite)
    .findLast(({ event, conclusion }) =>
      run.conclusion === 'cancelled' ? conclusion !== 'skipped' : event === run.event,
    );
}

/** A failure stands if the next run ended without trying that job. In a cancelled run, the cancel may have caused it. */
function outlasts(job: CiCheck, run: WorkflowRun, next: WorkflowRun, nextJobs: CiCheck[]): boolean {
  const isUntried = next.status === 'completed' && !nextJobs.some(({ name }) => name === job.name);
  return job.state === 'failed' && run.conclusion !== 'cancelled' && isUntried;
}

/** GitHub lists only each job's last try, so namesakes are distinct jobs, unless a re-run's success says otherwise. */
function isEarlierTry(job: CiCheck, { attempt, conclusion }: WorkflowRun, jobs: CiCheck[]): boolean {
  return attempt > 1 && conclusion === 'success' && jobs.some(({ id, name }) => name === job.name && id > job.id);
}

type Standing = Pick<CiCheck, 'state' | 'actionsSuite' | 'needsPerson' | 'waitsFor'>;

function unshownStanding(run: WorkflowRun, jobs: CiCheck[]): Standing | undefined {
  const { status, conclusion, suite: actionsSuite, url = "the repository's Actions tab" } = run;
  const stuck = (what: string): Standing => ({ state: 'cancelled', needsPerson: `${oneLine(run.name, 60)} ${what}` });
  if (status === 'action_required' || conclusion === 'action_required')
    return stuck(`awaits approval, which a person with write access can give at ${url}`);
  if (status === 'waiting')
    return { state: 'running', actionsSuite, waitsFor: `an environment's reviewers or timer, at ${url}` };
  // It is queued, or between two jobs.
  if (status !== 'completed')
    return jobs.some(({ state }) => state === 'running') ? undefined : { state: 'running', actionsSuite };
  if (PASSING_CONCLUSIONS.includes(conclusion ?? '') || jobs.some(({ state }) => state !== 'passed')) return undefined;
  if (!FAILING_CONCLUSIONS.includes(conclusion ?? ''))
    return { state: 'cancelled', waitsFor: `a person to run it again, as it was cancelled, at ${url}` };
  const how = jobs.length === 0 ? 'before it started a job' : 'though none of its jobs did';
  return stuck(
    `failed ${how}. Mend the workflow's file or the Actions settings, and run it again. The cause is at ${url}`,
  );
}
