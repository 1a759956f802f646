// What the measurements do on a testbed, and how they wait.

import { setTimeout as delay } from 'node:timers/promises';
import type { IssueStatus } from '../core/messages.ts';
import { issueId, SCHEDULER_ID } from '../core/names.ts';
import type { QueueStatus } from '../core/queue/view.ts';
import type { LoggedRequest, Write } from '../simulator/github/local-github.ts';
import { issueStatusQuery, pauseAction, queueStatusQuery } from '../workflows/messages.ts';
import { CI, MAINTAINER, REPO } from './fixtures.ts';
import type { Testbed } from './testbed.ts';

/** The longest wait is for 10,000 Issues to be queued. */
const TIMEOUT_MS = 60 * 60_000;

/** Times are taken from the logs of GitHub and the model wherever they have one, so the interval adds nothing. */
export async function until<T>(what: string, check: () => T | Promise<T>, everyMs = 50): Promise<NonNullable<T>> {
  for (const end = Date.now() + TIMEOUT_MS; Date.now() < end; await delay(everyMs)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}

export async function openIssues({ github }: Testbed, count: number, repo = REPO): Promise<number[]> {
  const numbers: number[] = [];
  while (numbers.length < count)
    numbers.push((await github.as(MAINTAINER).openIssue(repo, { title: 'Add a part', body: 'Any will do.' })).number);
  return numbers;
}

export async function label({ github }: Testbed, numbers: number[], repo = REPO): Promise<void> {
  for (const number of numbers) await github.as(MAINTAINER).label(repo, number, 'agent');
}

export function written({ github }: Testbed, kind: Write['kind']): Write[] {
  return github.writes().filter((write) => write.kind === kind);
}

/** Plays a CI that passes every pull request. */
export function passChecks({ github }: Testbed, afterSeconds = 0): void {
  github.onWrite(({ kind, repo, sha }) => {
    if (kind !== 'pull.opened' || !sha) return;
    void delay(afterSeconds * 1000).then(() => github.reportCheck(repo, sha, { name: CI, conclusion: 'success' }));
  });
}

export function countedRequests({ github }: Testbed, since: number): LoggedRequest[] {
  return github.requests().filter(({ counted, person, at }) => counted && !person && at >= since);
}

export function workflowOf({ github }: Testbed, number: number, repo = REPO): string {
  return issueId({ repoId: github.repository(repo).id, number });
}

export async function reaches(bed: Testbed, phase: IssueStatus['phase'], number: number, repo = REPO): Promise<void> {
  const workflow = bed.temporal.workflow.getHandle(workflowOf(bed, number, repo));
  const check = async (): Promise<boolean> => (await workflow.query(issueStatusQuery)).phase === phase;
  await until(`${repo}#${number} to be ${phase}`, check, 200);
}

export function readQueue({ temporal }: Testbed): Promise<QueueStatus> {
  return temporal.workflow.getHandle(SCHEDULER_ID).query(queueStatusQuery);
}

export async function pauseQueue(bed: Testbed): Promise<void> {
  await bed.temporal.workflow.getHandle(SCHEDULER_ID).signal(pauseAction.signal);
  await until('the pause', async () => (await readQueue(bed)).paused);
}
