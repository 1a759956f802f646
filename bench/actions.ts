// What the measurements do on a site, and how they wait.
import { setTimeout as delay } from 'node:timers/promises';
import { type IssueStatus, SCHEDULER_SIGNALS, STATUS_QUERY } from '../core/messages.ts';
import { issueId, SCHEDULER_ID } from '../core/names.ts';
import type { QueueStatus } from '../core/queue/view.ts';
import type { LoggedRequest, Write } from '../simulator/github/local-github.ts';
import { CI, MAINTAINER, REPO } from './setting.ts';
import type { Site } from './site.ts';

const PATIENCE_MS = 20 * 60_000;

/** Times are taken from the logs of GitHub and the model wherever they have one, so the interval adds nothing. */
export async function until<T>(what: string, look: () => T | Promise<T>, everyMs = 50): Promise<NonNullable<T>> {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await delay(everyMs)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

export async function openIssues({ github }: Site, count: number, repo = REPO): Promise<number[]> {
  const numbers: number[] = [];
  while (numbers.length < count)
    numbers.push((await github.as(MAINTAINER).openIssue(repo, { title: 'Add a part', body: 'Any will do.' })).number);
  return numbers;
}

export async function label({ github }: Site, numbers: number[], repo = REPO): Promise<void> {
  for (const number of numbers) await github.as(MAINTAINER).label(repo, number, 'agent');
}

export function written({ github }: Site, kind: Write['kind']): Write[] {
  return github.writes().filter((write) => write.kind === kind);
}

/** Plays a CI that passes every pull request. */
export function passChecks({ github }: Site, afterSeconds = 0): void {
  github.onWrite(({ kind, repo, sha }) => {
    if (kind !== 'pull.opened' || !sha) return;
    void delay(afterSeconds * 1000).then(() => github.reportCheck(repo, sha, { name: CI, conclusion: 'success' }));
  });
}

export function countedRequests({ github }: Site, since: number): LoggedRequest[] {
  return github.requests().filter(({ counted, person, at }) => counted && !person && at >= since);
}

export function workflowOf({ github }: Site, number: number, repo = REPO): string {
  return issueId({ repoId: github.repository(repo).id, number });
}

export async function reaches(site: Site, phase: IssueStatus['phase'], number: number, repo = REPO): Promise<void> {
  const workflow = site.temporal.workflow.getHandle(workflowOf(site, number, repo));
  const look = async (): Promise<boolean> => (await workflow.query<IssueStatus>(STATUS_QUERY)).phase === phase;
  await until(`${repo}#${number} to be ${phase}`, look, 200);
}

export function readQueue({ temporal }: Site): Promise<QueueStatus> {
  return temporal.workflow.getHandle(SCHEDULER_ID).query(STATUS_QUERY);
}

export async function pauseQueue(site: Site): Promise<void> {
  await site.temporal.workflow.getHandle(SCHEDULER_ID).signal(SCHEDULER_SIGNALS.pause);
  await until('the pause', async () => (await readQueue(site)).paused);
}
