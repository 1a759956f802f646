import type { Overrun } from '../../core/budget.ts';
import { NOTHING, type Price, type Spent, sumOf } from '../../core/cost.ts';
import { CallCost, type Estimate } from './call-cost.ts';

/** What one gateway's calls are charged to. Other gateways may draw on the same budgets. */
export interface Account {
  /** The gateway's running total: estimated while a call is open, then corrected from its usage, so it can also fall. */
  charge(total: Spent): void;
  /** The budget that such a total would reach, beside what others are known to have spent. */
  limitAt(total: Spent): Overrun['limit'] | undefined;
  /** Stores the total and learns what others have spent. Keeps trying until the signal aborts. */
  settle(signal: AbortSignal): Promise<void>;
  /** So much is unstored that a stream must wait for it. */
  isBehind(): boolean;
}

export interface Budget {
  account: Account;
  /** Called once. */
  onExhausted(overrun: Overrun): void;
}

/** The one total that all calls through a gateway draw on. */
export class Meter {
  readonly #budget: Budget;
  readonly #exhaustion = new AbortController();
  readonly #open = new Set<CallCost>();
  #closing = Promise.withResolvers<void>();
  #closed = NOTHING;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  get total(): Spent {
    return sumOf(this.#closed, ...[...this.#open].map((cost) => cost.spent));
  }

  /** Its reason is the budget's key. */
  get exhausted(): AbortSignal {
    return this.#exhaustion.signal;
  }

  /**
   * Charges and stores a request's input before it is sent, so that neither a crash nor a parallel session can miss it.
   * Undefined when the budget cannot pay for that, or the signal aborts. The caller must `close` the result.
   */
  async admit(estimate: Estimate, price: Price | undefined, signal: AbortSignal): Promise<CallCost | undefined> {
    const { account } = this.#budget;
    const cost = new CallCost(estimate, price, () => account.charge(this.total));
    const { usd } = cost.input;
    // Output that is not streamed, such as reasoning, shows only at a call's end. So the calls ahead count at their most.
    while (!signal.aborted && this.#open.size > 0 && account.limitAt(sumOf(this.#atMost(), { usd }))) {
      await this.#closing.promise;
    }
    if (signal.aborted) return undefined;
    const withInput = sumOf(this.total, { usd });
    // A request that is going to be refused must not use up the budget of others, even for a moment.
    const seemsToFit = !account.limitAt(withInput);
    this.#open.add(cost);
    if (seemsToFit) cost.setInput();
    await account.settle(signal);
    const reached = account.limitAt(withInput);
    if (!reached && seemsToFit && !signal.aborted) return cost;

    cost.set(0);
    this.close(cost);
    if (signal.aborted) return undefined;
    if (!reached) return this.admit(estimate, price, signal);
    if (!this.#stopIfSpent()) this.#stop({ limit: reached, refusedUsd: usd });
    return undefined;
  }

  close(cost: CallCost): void {
    cost.close();
    this.#open.delete(cost);
    this.#closed = sumOf(this.#closed, cost.spent);
    this.#closing.resolve();
    this.#closing = Promise.withResolvers();
  }

  /** Asked as a reply streams. */
  async mayGoOn(signal: AbortSignal): Promise<boolean> {
    const { account } = this.#budget;
    if (account.isBehind()) await account.settle(signal);
    return !this.#stopIfSpent();
  }

  #atMost(): Spent {
    return sumOf(this.#closed, ...[...this.#open].map((cost) => cost.atMost));
  }

  #stopIfSpent(): boolean {
    const limit = this.#budget.account.limitAt(this.total);
    if (limit) this.#stop({ limit });
    return this.exhausted.aborted;
  }

  #stop(overrun: Overrun): void {
    if (this.exhausted.aborted) return;
    this.#exhaustion.abort(overrun.limit);
    this.#budget.onExhausted(overrun);
  }
}
