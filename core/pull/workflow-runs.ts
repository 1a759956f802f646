// What the runs of GitHub Actions say beyond their jobs: which jobs still count, and what no job shows.

import { oneLine } from '../wording/text.ts';
import type { CiCheck, WorkflowRun } from './facts.ts';
import { isNeedless, passedWithSkips, type RunWithJobs, remainsOf, successorsOf } from './later-runs.ts';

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
  const all = runs.map((run) => ({ ...run, jobs: bySuite.get(run.suite) ?? [] }));
  const needed = all.filter((run) => !isNeedless(run, all));
  const remains = new Map<CiCheck, CiCheck | undefined>();
  const standIns: CiCheck[] = [];
  for (const run of needed) {
    const successors = successorsOf(run, needed);
    for (const job of run.jobs) {
      if (isEarlierTry(job, run)) remains.set(job, undefined);
      else if (successors.length > 0) remains.set(job, remainsOf(job, run, successors));
    }
    // A run that failed at start-up cannot be run again, so any successor has to do.
    const isReplaced = successors.some((next) => hasFailed(run) || !passedWithSkips(next));
    const standing = isReplaced ? undefined : unshownStanding(run);
    if (standing) standIns.push({ id: run.suite, name: run.name, line: `run ${run.suite}`, isRun: true, ...standing });
  }
  return [...checks.flatMap((check) => (remains.has(check) ? (remains.get(check) ?? []) : check)), ...standIns];
}

function hasFailed({ conclusion }: WorkflowRun): boolean {
  return FAILING_CONCLUSIONS.includes(conclusion ?? '');
}

/** GitHub lists only each job's last try, so namesakes are distinct jobs, unless a re-run's success says otherwise. */
function isEarlierTry(job: CiCheck, { attempt, conclusion, jobs }: RunWithJobs): boolean {
  return attempt > 1 && conclusion === 'success' && jobs.some(({ id, name }) => name === job.name && id > job.id);
}

type Standing = Pick<CiCheck, 'state' | 'actionsSuite' | 'needsPerson' | 'waitsFor' | 'heldJobs'>;

function unshownStanding(run: RunWithJobs): Standing | undefined {
  const { status, conclusion, jobs, suite: actionsSuite, url = "the repository's Actions tab" } = run;
  const name = oneLine(run.name, 60);
  if (status === 'action_required' || conclusion === 'action_required') {
    const needsPerson = `${name} awaits approval, which a person with write access can give at ${url}`;
    return { state: 'cancelled', needsPerson };
  }
  const running = jobs.filter(({ state }) => state === 'running').map((job) => job.name);
  if (status === 'waiting') {
    const waitsFor = `an environment's reviewers or timer, at ${url}`;
    return { state: 'running', actionsSuite, waitsFor, heldJobs: running };
  }
  // It is queued, or between two jobs.
  if (status !== 'completed') return running.length > 0 ? undefined : { state: 'running', actionsSuite };
  if (PASSING_CONCLUSIONS.includes(conclusion ?? '') || jobs.some(({ state }) => state !== 'passed')) return undefined;
  if (!hasFailed(run))
    return { state: 'cancelled', actionsSuite, waitsFor: `a person to run it again, as it was cancelled, at ${url}` };
  const how = jobs.length === 0 ? 'before it started a job' : 'though none of its jobs did';
  const remedy = "Mend the workflow's file or the Actions settings, and run it again.";
  return { state: 'failed', needsPerson: `${name} failed ${how}. ${remedy} The cause is at ${url}` };
}
