import { range } from 'es-toolkit';
import { DISCOVERY_ID } from '../../core/names.ts';
import { countedRequests, label, openIssues, passChecks, reaches, until, workflowOf, written } from '../actions.ts';
import type { Figures } from '../figures.ts';
import { CONTROL, filesWith } from '../setting.ts';
import { type Site, withSite } from '../site.ts';

const IDLE_SWEEPS = 5;
const SLOW_SECONDS = 10;

/** Returns when as many more sweeps of the Schedule have ended. */
async function sweeps({ temporal }: Site, count: number): Promise<void> {
  const schedule = temporal.schedule.getHandle(DISCOVERY_ID);
  const wanted = (await schedule.describe()).info.numActionsTaken + count;
  const last = await until(
    'the sweeps',
    async () => {
      const { numActionsTaken, recentActions } = (await schedule.describe()).info;
      return numActionsTaken >= wanted ? recentActions.at(-1) : undefined;
    },
    500,
  );
  await temporal.workflow.getHandle(last.action.workflow.workflowId).result();
}

/** The first Issue of a new process, so nothing is cached but what the sweep at start-up read. */
function countRequests(waitSeconds: number): Promise<Figures> {
  const files = filesWith('merge: auto\n');
  if (waitSeconds) files['check.sh'] += `sleep ${waitSeconds}\n`;
  return withSite({ files }, async (site) => {
    await until('the sweep at start-up', () => site.github.requests().length > 0);
    await until('its end', () => Date.now() - (site.github.requests().at(-1)?.at ?? 0) > 1000);
    const [number = 0] = await openIssues(site, 1);
    passChecks(site, waitSeconds);
    site.sendWebhooks();
    const start = Date.now();
    await label(site, [number]);
    const merge = await until('the merge', () => written(site, 'pull.merged')[0]);
    await reaches(site, 'done', number);
    await site.temporal.workflow.getHandle(workflowOf(site, number)).result();

    const all = countedRequests(site, start);
    const toMerge = all.filter(({ at }) => at <= merge.at);
    const contentWrites = site.github
      .writes()
      .filter(({ actor, kind, at }) => actor === CONTROL && at <= merge.at && /^(comment|pull|label)\./.test(kind));
    return {
      requestsPerIssue: toMerge.length,
      contentRequestsPerIssue: contentWrites.length,
      requestsAfterMerge: all.length - toMerge.length,
    };
  });
}

export function requests(): Promise<Figures> {
  return countRequests(0);
}

/** With a check and a CI that take a while, more statuses last long enough to be written. */
export async function slowRequests(): Promise<Figures> {
  const { requestsPerIssue = Number.NaN, contentRequestsPerIssue = Number.NaN } = await countRequests(SLOW_SECONDS);
  return { slowRequestsPerIssue: requestsPerIssue, slowContentRequestsPerIssue: contentRequestsPerIssue };
}

export function idle(): Promise<Figures> {
  const repos = range(10).map((index) => `acme/shop-${index}`);
  return withSite({ repos, config: { discovery: { every: '5s' } } }, async (site) => {
    passChecks(site);
    site.sendWebhooks();
    for (const repo of repos) {
      const numbers = await openIssues(site, 5, repo);
      await label(site, numbers, repo);
      await site.github.webhooksSettled();
      for (const number of numbers) await reaches(site, 'in-review', number, repo);
    }
    // These read what the last pull requests changed.
    await sweeps(site, 4);
    const start = Date.now();
    await sweeps(site, IDLE_SWEEPS);
    return { idleRequestsPerSweep: countedRequests(site, start).length / IDLE_SWEEPS };
  });
}
