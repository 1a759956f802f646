// One commit can have several runs of a workflow. These rules say what a run leaves standing of the others.

import type { CiCheck, WorkflowRun } from './facts.ts';

export interface RunWithJobs extends WorkflowRun {
  jobs: CiCheck[];
}

/** A workflow does the same work for each of these. For a review or a comment it may do something else altogether. */
const CODE_EVENTS = ['push', 'pull_request', 'merge_group'];

const isForCode = ({ event = '' }: WorkflowRun): boolean => CODE_EVENTS.includes(event);
const isCancelledEmpty = (run: RunWithJobs): boolean => run.conclusion === 'cancelled' && run.jobs.length === 0;

/** `concurrency` cancels a run for one of any event. A run that skips every job takes the place of none. */
function mayReplace(other: WorkflowRun, run: WorkflowRun): boolean {
  if (other.workflow !== run.workflow || other.conclusion === 'skipped' || run.status !== 'completed') return false;
  return other.event === run.event || (run.conclusion === 'cancelled' && isForCode(run) && isForCode(other));
}

export function successorsOf(run: WorkflowRun, runs: RunWithJobs[]): RunWithJobs[] {
  return runs.filter((other) => other.suite > run.suite && mayReplace(other, run));
}

/** It may have skipped the very job that another run never got to. One that has not passed holds the merge itself. */
export function passedWithSkips({ conclusion, jobs }: RunWithJobs): boolean {
  return conclusion === 'success' && jobs.some(({ isSkipped }) => isSkipped);
}

/** Cancelled before its first job, and not missed. Of two runs that start together, `concurrency` may cancel either. */
export function isNeedless(run: RunWithJobs, runs: RunWithJobs[]): boolean {
  if (!isCancelledEmpty(run)) return false;
  if (run.event && run.event !== 'pull_request_target' && !isForCode(run)) return true;
  return runs.some((other) => mayReplace(other, run) && !isCancelledEmpty(other) && !passedWithSkips(other));
}

/** What still counts of a job whose run has successors. */
export function remainsOf(job: CiCheck, run: WorkflowRun, successors: RunWithJobs[]): CiCheck | undefined {
  const tries = ({ jobs }: RunWithJobs): boolean => jobs.some(({ name, isSkipped }) => name === job.name && !isSkipped);
  const skips = ({ jobs }: RunWithJobs): boolean => jobs.some((each) => each.isSkipped && expandsTo(each, job));
  if (job.isSkipped || successors.some(tries)) return undefined;
  // In a cancelled run, the cancel may have caused the failure.
  const hasFailed = job.state === 'failed' && run.conclusion !== 'cancelled';
  if (!hasFailed && !successors.some(skips)) return undefined;
  const mayYetBeTried = successors.some((next) => next.status !== 'completed' && !skips(next));
  return mayYetBeTried && job.state !== 'passed' ? { ...job, state: 'running' } : job;
}

/** A skipped job has its name as the file has it, without the values of its matrix or the jobs that it would call. */
function expandsTo({ name: written }: CiCheck, { name }: CiCheck): boolean {
  const [start = '', expression] = written.split('${{');
  if (expression !== undefined) return name.startsWith(start);
  return name === written || name.startsWith(`${written} (`) || name.startsWith(`${written} / `);
}
