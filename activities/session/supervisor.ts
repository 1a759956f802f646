import type { ModelAccess } from '../../adapters/gateway/model-calls.ts';
import type { Endpoint } from '../../config/secrets.ts';
import type { Overrun } from '../../core/budget.ts';
import type { ModelFault, ModelRejection } from '../../core/model.ts';
import type { Budget, Settings } from '../../core/settings.ts';
import type { Spending } from './spending.ts';

/** The reply that crossed the budget may have been the turn's last, and is paid for. */
const LAST_REPLY_MS = 1000;

export type Halt =
  | { why: 'budget'; overrun: Overrun; at: number; budget: Budget }
  | { why: 'time'; budget: Budget }
  | { why: 'stall' }
  | { why: 'model'; fault: ModelFault };

/** Watches a running turn through its gateway, and halts it when it must not go on. */
export class Supervisor {
  /** Set as soon as the cause is known, which may be a moment before the turn is aborted. */
  halt: Halt | undefined;
  /** What the last model call failed with. */
  fault: ModelFault | undefined;
  rejection: ModelRejection | undefined;
  readonly #spending: Spending;
  readonly #settings: Settings;
  readonly #halting = new AbortController();
  #activeAt = performance.now();

  constructor(spending: Spending, settings: Settings) {
    this.#spending = spending;
    this.#settings = settings;
  }

  get signal(): AbortSignal {
    return this.#halting.signal;
  }

  /** A wait that the endpoint asked for is no stall. */
  noteActivity(forMs = 0): void {
    this.#activeAt = Math.max(this.#activeAt, performance.now() + forMs);
  }

  checkClock(): void {
    const { recovery } = this.#settings;
    const { budget } = this.#spending;
    if (this.#spending.sessionMs >= budget.session_time) this.#stop({ why: 'time', budget });
    else if (performance.now() - this.#activeAt >= recovery.stall_after) this.#stop({ why: 'stall' });
  }

  /** `onReply` hears of the end of each call that was sent. */
  access(endpoint: Endpoint, onReply: (isAnswer: boolean) => void): ModelAccess {
    const note = (fault?: ModelFault, rejection?: ModelRejection): void => {
      Object.assign(this, { fault, rejection });
      onReply(!fault && !rejection);
    };
    return {
      endpoint,
      models: this.#spending.models,
      account: this.#spending,
      onExhausted: (overrun) => {
        this.halt ??= { why: 'budget', overrun, at: Date.now(), budget: this.#spending.budget };
        setTimeout(() => this.#halting.abort(), LAST_REPLY_MS).unref();
      },
      retry: {
        backoffMs: this.#settings.recovery.backoff,
        onWait: (fault, ms) => {
          note(fault);
          this.noteActivity(ms);
        },
      },
      onFault: (fault) => {
        note(fault);
        if (!fault.uncertain) this.#stop({ why: 'model', fault });
      },
      onRejected: (rejection) => note(undefined, rejection),
      onAnswer: () => note(),
      onTraffic: () => this.noteActivity(),
    };
  }

  #stop(halt: Halt): void {
    this.halt ??= halt;
    this.#halting.abort();
  }
}
