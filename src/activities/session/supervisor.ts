import type { ModelAccess } from '../../adapters/gateway/model-calls.ts';
import type { Endpoint } from '../../config/secrets.ts';
import type { Overrun } from '../../core/budget.ts';
import type { ModelFault } from '../../core/model.ts';
import type { Spending } from './spending.ts';

/** A blip is left to the agent's own retries; this many faults in a row are an outage. */
const FAULTS_IN_A_ROW = 3;
/** The reply that crossed the budget may have been the turn's last, and is paid for. */
const LAST_WORD_MS = 1000;

export type Halt =
  | { why: 'budget'; overrun: Overrun; at: number }
  | { why: 'time' }
  | { why: 'stall' }
  | { why: 'model'; fault: ModelFault };

/** Watches a running turn through its gateway, and halts it when it must not go on. */
export class Supervisor {
  /** Set as soon as the cause is known, which may be a moment before the turn is aborted. */
  halt: Halt | undefined;
  /** What the last model call failed with. */
  fault: ModelFault | undefined;
  rejection: string | undefined;
  readonly #spending: Spending;
  readonly #limits: { sessionMs: number; stallMs: number };
  readonly #halting = new AbortController();
  #faults = 0;
  #activeAt = performance.now();

  constructor(spending: Spending, limits: { sessionMs: number; stallMs: number }) {
    this.#spending = spending;
    this.#limits = limits;
  }

  get signal(): AbortSignal {
    return this.#halting.signal;
  }

  noteActivity(): void {
    this.#activeAt = performance.now();
  }

  checkClock(): void {
    if (this.#spending.sessionMs >= this.#limits.sessionMs) this.#stop({ why: 'time' });
    else if (performance.now() - this.#activeAt >= this.#limits.stallMs) this.#stop({ why: 'stall' });
  }

  access(endpoint: Endpoint, onAnswer: () => void): ModelAccess {
    return {
      endpoint,
      models: this.#spending.models,
      account: this.#spending,
      onExhausted: (overrun) => {
        this.halt ??= { why: 'budget', overrun, at: Date.now() };
        setTimeout(() => this.#halting.abort(), LAST_WORD_MS).unref();
      },
      onFault: (fault) => {
        this.fault = fault;
        this.#faults += 1;
        const isBlip = fault.kind === 'outage' && fault.retryAfterMs === undefined && this.#faults < FAULTS_IN_A_ROW;
        if (!isBlip) this.#stop({ why: 'model', fault });
      },
      onRejected: (detail) => {
        this.fault = undefined;
        this.rejection = detail;
      },
      onAnswer: () => {
        this.fault = this.rejection = undefined;
        this.#faults = 0;
        onAnswer();
      },
      onTraffic: () => this.noteActivity(),
    };
  }

  #stop(halt: Halt): void {
    this.halt ??= halt;
    this.#halting.abort();
  }
}
