import type { Parts } from '../../core/cost.ts';

export interface Budget {
  /** The most tokens this gateway may count in total. Asked again as it goes. */
  allowance(): number;
  /** The running total: estimated while a reply streams, then corrected from its usage, so it can also fall. */
  onTokens(total: number, parts: Parts): void;
  /** Called once, and only with the total at or above the allowance. */
  onExhausted(): void;
}

/** One call's share of the total. */
export interface Tab {
  /** Replaces what the call has cost so far, and ends its reservation. */
  set(tokens: number, parts?: Parts): void;
}

/** The one total that all calls through a gateway draw on. */
export class Meter {
  readonly #budget: Budget;
  readonly #exhaustion = new AbortController();
  #total = 0;
  readonly #parts: Parts = { output: 0, cached: 0 };
  /** The estimates of requests that are on their way and not yet counted, because they may still fail. */
  #reserved = 0;
  #released = Promise.withResolvers<void>();

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get total(): number {
    return this.#total;
  }

  get exhausted(): AbortSignal {
    return this.#exhaustion.signal;
  }

  /** Undefined when the budget is spent. Waits while the requests ahead could spend the rest. */
  async admit(estimate: number): Promise<Tab | undefined> {
    while (!this.stopIfSpent() && this.#reserved > 0 && this.#total + this.#reserved >= this.#budget.allowance()) {
      await this.#released.promise;
    }
    if (this.exhausted.aborted) return undefined;
    let reserved = estimate;
    let counted = { tokens: 0, output: 0, cached: 0 };
    this.#reserved += reserved;
    return {
      set: (tokens, { output, cached } = { output: 0, cached: 0 }) => {
        const change = tokens - counted.tokens;
        const hasChanged = change !== 0 || output !== counted.output || cached !== counted.cached;
        this.#total += change;
        this.#parts.output += output - counted.output;
        this.#parts.cached += cached - counted.cached;
        counted = { tokens, output, cached };
        if (reserved > 0) this.#release(reserved);
        reserved = 0;
        if (hasChanged) this.#budget.onTokens(this.#total, { ...this.#parts });
      },
    };
  }

  stopIfSpent(): boolean {
    if (!this.exhausted.aborted && this.#total >= this.#budget.allowance()) {
      this.#exhaustion.abort();
      this.#budget.onExhausted();
    }
    return this.exhausted.aborted;
  }

  #release(tokens: number): void {
    this.#reserved -= tokens;
    this.#released.resolve();
    this.#released = Promise.withResolvers();
  }
}
