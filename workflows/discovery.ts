import { workflowInfo } from '@temporalio/workflow';
import type { Timing } from '../core/workflow-inputs.ts';
import { short } from './activities.ts';
import { troubleOf } from './failures.ts';

const LATE_AFTER_MS = 10_000;

/** One sweep of every repository. The result says, for each, how many Issues it hinted or why it could not. */
export async function discovery(timing: Timing): Promise<Record<string, number | string>> {
  // Sweeps pile up while no worker runs, and the newest does the work of all.
  if (Date.now() - workflowInfo().startTime.getTime() > Math.max(timing.poll, LATE_AFTER_MS)) return {};
  const repos = await short(timing, 'List the repositories').listRepos();
  const sweeps = repos.map(async (repo) => {
    const sweeping = short(timing, `Sweep ${repo}`).sweep(repo);
    return [repo, await sweeping.catch((error: unknown) => troubleOf(error).reason)] as const;
  });
  const unlisted = short(timing, 'Stop the Issues of repositories that are no longer listed').sweepUnlisted();
  const [hinted] = await Promise.all([Promise.all(sweeps), unlisted.catch(troubleOf)]);
  return Object.fromEntries(hinted);
}
