import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelFault, ModelRejection } from '../../core/model.ts';
import type { Failure } from './faults.ts';
import { Retries } from './retries.ts';

export interface FaultWatcher {
  /** Without it, no call is repeated. `backoffMs` is `recovery.backoff`. */
  retry?: { backoffMs: number; onWait(fault: ModelFault, ms: number): void };
  /** A fault that is not waited out. */
  onFault(fault: ModelFault): void;
  /** The endpoint refused the request itself. The agent gets that answer too. */
  onRejected(rejection: ModelRejection): void;
  /** A reply came to its end with no error in it. */
  onAnswer(): void;
}

/** Reports how the calls of one gateway end, and delays them all while a fault is waited out. */
export class CallFaults {
  readonly #watcher: FaultWatcher;
  #notBefore = 0;
  /** Replies in a row that failed after the agent had a part, and that it therefore asks for anew. */
  #cutShort = 0;

  constructor(watcher: FaultWatcher) {
    this.#watcher = watcher;
  }

  newRetries(): Retries | undefined {
    const { retry } = this.#watcher;
    return retry && new Retries(retry.backoffMs, this.#cutShort);
  }

  /** Returns early when `signal` aborts. */
  async waitOut(signal: AbortSignal): Promise<void> {
    const left = (): number => Math.ceil(this.#notBefore - performance.now());
    for (let ms = left(); ms > 0 && !signal.aborted; ms = left())
      await sleep(ms, undefined, { signal }).catch(() => {});
  }

  noteAnswer(): void {
    this.#cutShort = 0;
    this.#watcher.onAnswer();
  }

  /** Returns whether the call is worth another try, after `waitOut`. */
  noteFailure({ fault, detail, isLasting }: Failure, retries: Retries | undefined, hasBegun: boolean): boolean {
    const ms = fault && retries?.next(fault);
    if (!fault) this.#watcher.onRejected({ detail, isLasting });
    else if (ms === undefined) this.#watcher.onFault(fault);
    else {
      if (hasBegun) this.#cutShort += 1;
      this.#notBefore = Math.max(this.#notBefore, performance.now() + ms);
      this.#watcher.retry?.onWait(fault, ms);
    }
    return ms !== undefined;
  }
}
