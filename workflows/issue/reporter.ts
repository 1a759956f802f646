import { condition, isCancellation, log } from '@temporalio/workflow';
import { backoff } from '../../core/backoff.ts';
import { isPassing, type Phase, type Status } from '../../core/messages.ts';
import type { IssueRef } from '../../core/names.ts';
import type { Timing } from '../../core/step.ts';
import { onAnyWorker } from '../activities.ts';
import { faultOf } from '../failures.ts';

/** A phase that needs nobody's action is written only once it has lasted this long. */
const SETTLE_MS = 1000;
/** These two are often over in moments, and each write also invalidates cached GitHub responses. */
const SETTLE_LONGER_MS: Partial<Record<Phase, number>> = { verifying: 5000, merging: 5000 };

export interface Report {
  issue: IssueRef;
  status: Status;
  timing: Timing;
}

/** Writes the newest status to GitHub in the background, so that no step waits for it. Statuses in between are skipped. */
export class Reporter {
  #due: Report | undefined;
  #busy = false;

  get idle(): boolean {
    return !this.#due && !this.#busy;
  }

  get busy(): boolean {
    return this.#busy;
  }

  request(report: Report | undefined): void {
    this.#due = report;
  }

  async run(hasFewerTimers: boolean): Promise<never> {
    const isUrgent = (): boolean => !this.#due || !isPassing(this.#due.status.phase);
    for (let failures = 0; ; ) {
      await condition(() => this.#due !== undefined);
      const settleMs = (this.#due && SETTLE_LONGER_MS[this.#due.status.phase]) ?? SETTLE_MS;
      const hasSettled = hasFewerTimers && failures > 0;
      if (!isUrgent() && !hasSettled) await condition(isUrgent, settleMs, { summary: 'Let the phase settle' });
      const report = this.#due;
      if (!report) continue;
      const waitMs = await this.#write(report);
      failures = waitMs === undefined ? 0 : failures + 1;
      if (waitMs === undefined) continue;

      this.#due ??= report;
      // Spread out, so that a long queue does not retry all at once.
      const pause = waitMs + backoff(report.timing.backoff, failures) * (0.5 + Math.random());
      await condition(() => isUrgent() && this.#due !== report, Math.ceil(pause));
    }
  }

  /** Returns how long GitHub wants the next try to wait, or undefined when none is needed. */
  async #write({ issue, status, timing }: Report): Promise<number | undefined> {
    this.#due = undefined;
    this.#busy = true;
    try {
      await onAnyWorker(timing, `Report ${status.phase}`).report({ issue, status });
      return undefined;
    } catch (error) {
      if (isCancellation(error)) throw error;
      const { reason, permanent, waitMs = 0 } = faultOf(error);
      if (permanent) log.warn(`The status could not be written: ${reason}`);
      return permanent ? undefined : waitMs;
    } finally {
      this.#busy = false;
    }
  }
}
