export interface Budget {
  /** The most tokens this gateway may count in total. Asked again as it goes. */
  allowance(): number;
  /** The running total: estimated while a reply streams, then corrected from its usage, so it can also fall. */
  onTokens(total: number): void;
  /** Called once, and only with the total at or above the allowance. */
  onExhausted(): void;
}

/** One call's share of the total. */
export interface Tab {
  /** Replaces what the call has cost so far, and ends its reservation. */
  set(tokens: number): void;
}

/** The one total that all calls through a gateway draw on. */
export class Meter {
  readonly #budget: Budget;
  readonly #exhaustion = new AbortController();
  #total = 0;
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
    let counted = 0;
    this.#reserved += reserved;
    return {
      set: (tokens) => {
        const change = tokens - counted;
        counted = tokens;
        this.#total += change;
        if (reserved > 0) this.#release(reserved);
        reserved = 0;
        if (change !== 0) this.#budget.onTokens(this.#total);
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
