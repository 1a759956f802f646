import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowNotFoundError } from '@temporalio/client';
import { tokensSpent } from '../../core/issue/spend.ts';
import type { IssueStatus } from '../../core/messages.ts';
import { issueId, SCHEDULER_ID } from '../../core/names.ts';
import { endsByItself, RELOAD, RESUMES } from '../../core/wording/model-faults.ts';
import type { Service } from '../../worker/service.ts';
import { queueStatusQuery } from '../../workflows/messages.ts';
import type { StoredIssue } from './scenario.ts';

const POLL_MS = 150;
const MAX_OUTAGE_MS = 120_000;

export interface ObservedStatus extends IssueStatus {
  /** Why Control has paused, once that is not worth waiting out. The service itself would wait for ever. */
  outage?: string;
}

/** Rejects if the demo is interrupted or Control fails. */
export type WaitUntil = (isReached: (status: ObservedStatus) => boolean) => Promise<ObservedStatus>;

/** The function returned polls the Issue's workflow, and passes each status to `onStatus`. */
export function watchIssue(
  { temporal, failure }: Service,
  { issue, records }: StoredIssue,
  signal: AbortSignal,
  onStatus: (status: IssueStatus) => Promise<void>,
): WaitUntil {
  let pausedSince: number | undefined;

  async function readStatus(): Promise<IssueStatus | undefined> {
    try {
      const { memo } = await temporal.workflow.getHandle(issueId(issue)).describe();
      return memo?.status as IssueStatus | undefined;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }

  async function lastingOutage({ phase, reason }: IssueStatus): Promise<string | undefined> {
    if (pausedSince === undefined && !(phase === 'queued' && reason.startsWith('Paused'))) return undefined;
    const { outages } = await temporal.workflow.getHandle(SCHEDULER_ID).query(queueStatusQuery);
    const [outage] = outages;
    pausedSince = outage && (pausedSince ?? Date.now());
    if (!outage || pausedSince === undefined) return undefined;
    // Work that was paid for is worth a wait, unless someone must act first.
    const isWorthWaiting = tokensSpent(await records.load(issue)) > 0 && endsByItself(outage.reason);
    if (isWorthWaiting && Date.now() < pausedSince + MAX_OUTAGE_MS) return undefined;
    return outage.reason
      .replace(/^Paused: t/, 'T')
      .replace(` ${RELOAD}`, '')
      .replace(` ${RESUMES}`, '');
  }

  const poll: WaitUntil = async (isReached) => {
    for (; ; await sleep(POLL_MS)) {
      signal.throwIfAborted();
      const status = await readStatus();
      if (!status) continue;
      await onStatus(status);
      const observed = { ...status, outage: await lastingOutage(status) };
      if (isReached(observed)) return observed;
    }
  };
  return (isReached) => Promise.race([poll(isReached), failure]);
}
