import { range, sumBy } from 'es-toolkit';
import { POLLING_ID } from '../../core/names.ts';
import { countedRequests, label, openIssues, passChecks, reaches, until, workflowOf, written } from '../actions.ts';
import type { Figures } from '../figures.ts';
import { CONTROL, filesWith } from '../fixtures.ts';
import { type Testbed, withTestbed } from '../testbed.ts';

const IDLE_POLLS = 5;
const SLOW_SECONDS = 10;
const NOT_MODIFIED = 304;

/** Returns when as many more polls have ended. */
async function polls({ temporal }: Testbed, count: number): Promise<void> {
  async function ended(): Promise<number> {
    const { events } = await temporal.workflow.getHandle(POLLING_ID).fetchHistory();
    return events?.filter((event) => event.activityTaskCompletedEventAttributes).length ?? 0;
  }
  const wanted = (await ended()) + count;
  await until('the polls', async () => (await ended()) >= wanted, 500);
}

/** In the Issue's workflow, and in those of its sessions. */
async function countEvents(bed: Testbed, number: number): Promise<number> {
  const query = `WorkflowId STARTS_WITH '${workflowOf(bed, number)}'`;
  const workflows = await until('the end of its workflows', async () => {
    const all = await Array.fromAsync(bed.temporal.workflow.list({ query }));
    return all.every(({ closeTime }) => closeTime) ? all : undefined;
  });
  return sumBy(workflows, ({ historyLength }) => historyLength);
}

/** The first Issue of a new process, so nothing is cached but what the poll at start-up read. */
function countRequests(waitSeconds: number): Promise<Figures> {
  const files = filesWith('merge: auto\n');
  if (waitSeconds) files['check.sh'] += `sleep ${waitSeconds}\n`;
  return withTestbed({ files }, async (bed) => {
    await until('the poll at start-up', () => bed.github.requests().length > 0);
    await until('its end', () => Date.now() - (bed.github.requests().at(-1)?.at ?? 0) > 1000);
    const [number = 0] = await openIssues(bed, 1);
    passChecks(bed, waitSeconds);
    bed.sendWebhooks();
    const start = Date.now();
    await label(bed, [number]);
    const merge = await until('the merge', () => written(bed, 'pull.merged')[0]);
    await reaches(bed, 'done', number);
    await bed.temporal.workflow.getHandle(workflowOf(bed, number)).result();

    const all = countedRequests(bed, start);
    const toMerge = all.filter(({ at }) => at <= merge.at);
    const contentWrites = bed.github
      .writes()
      .filter(({ actor, kind, at }) => actor === CONTROL && at <= merge.at && /^(comment|pull|label)\./.test(kind));
    return {
      requestsPerIssue: toMerge.length,
      contentRequestsPerIssue: contentWrites.length,
      requestsToDone: all.length,
      eventsPerIssue: await countEvents(bed, number),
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
  return withTestbed({ repos, config: { discovery: { every: '5s' } } }, async (bed) => {
    passChecks(bed);
    bed.sendWebhooks();
    for (const repo of repos) {
      const numbers = await openIssues(bed, 5, repo);
      await label(bed, numbers, repo);
      await bed.github.webhooksSettled();
      for (const number of numbers) await reaches(bed, 'in-review', number, repo);
    }
    // These read what the last pull requests changed.
    await polls(bed, 4);
    const start = Date.now();
    await polls(bed, IDLE_POLLS);
    // A poll that fails costs nothing either.
    const unchanged = bed.github.requests().filter(({ at, status }) => at >= start && status === NOT_MODIFIED);
    const unread = repos.filter((name) => unchanged.filter(({ repo }) => repo === name).length < IDLE_POLLS);
    if (unread.length > 0) throw new Error(`The polls did not read ${unread.join(', ')}.`);
    return { idleRequestsPerSweep: countedRequests(bed, start).length / IDLE_POLLS };
  });
}
