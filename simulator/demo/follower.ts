import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { Records } from '../../adapters/store/records.ts';
import { type IssueStatus, STATUS_QUERY } from '../../core/messages.ts';
import { type IssueRef, issueId, SCHEDULER_ID } from '../../core/names.ts';
import type { QueueStatus } from '../../core/queue/view.ts';
import { tokensSpent } from '../../core/record/spend.ts';
import { endsByItself, RESTART, RESUMES } from '../../core/wording/model-faults.ts';
import type { Narrator } from './narrator.ts';

const LOOK_EVERY_MS = 150;
const OUTAGE_PATIENCE_MS = 120_000;

export interface Sighting extends IssueStatus {
  /** Why Control has paused, once that is not worth waiting out. The service itself would wait for ever. */
  outage?: string;
}

/** Watches one Issue's workflow, and keeps the narrator up to date. */
export class Follower {
  readonly #temporal: Client;
  readonly #records: Records;
  readonly #issue: IssueRef;
  readonly #narrator: Narrator;
  readonly #signal: AbortSignal;
  #pausedSince: number | undefined;

  constructor(temporal: Client, records: Records, issue: IssueRef, narrator: Narrator, signal: AbortSignal) {
    this.#temporal = temporal;
    this.#records = records;
    this.#issue = issue;
    this.#narrator = narrator;
    this.#signal = signal;
  }

  async until(isReached: (sighting: Sighting) => boolean): Promise<Sighting> {
    for (;;) {
      this.#signal.throwIfAborted();
      const status = await this.#status();
      if (status) {
        await this.#narrator.tell(status);
        const sighting = { ...status, outage: await this.#lastingOutage(status) };
        if (isReached(sighting)) return sighting;
      }
      await sleep(LOOK_EVERY_MS);
    }
  }

  async #status(): Promise<IssueStatus | undefined> {
    try {
      const { memo } = await this.#temporal.workflow.getHandle(issueId(this.#issue)).describe();
      return memo?.status as IssueStatus | undefined;
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }

  async #lastingOutage({ phase, reason }: IssueStatus): Promise<string | undefined> {
    if (this.#pausedSince === undefined && !(phase === 'queued' && reason.startsWith('Paused'))) return undefined;
    const { outages } = await this.#temporal.workflow.getHandle(SCHEDULER_ID).query<QueueStatus>(STATUS_QUERY);
    const [outage] = outages;
    this.#pausedSince = outage && (this.#pausedSince ?? Date.now());
    if (!outage || this.#pausedSince === undefined) return undefined;
    // Work that was paid for is worth a wait, unless someone must act first.
    const isPaidFor = tokensSpent(await this.#records.load(this.#issue)) > 0;
    const mayPass = isPaidFor && endsByItself(outage.reason);
    if (mayPass && Date.now() < this.#pausedSince + OUTAGE_PATIENCE_MS) return undefined;
    return outage.reason
      .replace(/^Paused: t/, 'T')
      .replace(` ${RESTART}`, '')
      .replace(` ${RESUMES}`, '');
  }
}
