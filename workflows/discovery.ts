import { workflowInfo } from '@temporalio/workflow';
import type { Timing } from '../core/step.ts';
import { onAnyWorker } from './activities.ts';
import { faultOf } from './failures.ts';

const LATE_AFTER_MS = 10_000;

/** Polls every repository when the Schedule is triggered. Returns, for each, how many Issues it woke or why not. */
export async function discovery(timing: Timing): Promise<Record<string, number | string>> {
  // Triggers pile up while no worker runs, and the poll of a worker that starts does the work of all.
  if (Date.now() - workflowInfo().startTime.getTime() > Math.max(timing.poll, LATE_AFTER_MS)) return {};
  const repos = await onAnyWorker(timing, 'List the repositories').listRepos();
  const polls = repos.map(async (repo) => {
    const polling = onAnyWorker(timing, `Poll ${repo}`).sweep(repo);
    return [repo, await polling.catch((error: unknown) => faultOf(error).reason)] as const;
  });
  const unlisted = onAnyWorker(timing, 'Stop the Issues of repositories that are no longer listed').sweepUnlisted();
  const [woken] = await Promise.all([Promise.all(polls), unlisted.catch(faultOf)]);
  return Object.fromEntries(woken);
}
