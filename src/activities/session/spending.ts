import { spendToday, spentToday } from '../../adapters/store/days.ts';
import { costAt, type Parts, priceOf } from '../../core/cost.ts';
import { recordUsage, refundAttempt, timeSpent, tokensSpent } from '../../core/record/spend.ts';
import type { Attempt } from './attempt.ts';

/** With no new tokens, the time is still saved this often. */
const SAVE_TIME_EVERY_MS = 5000;

/** What one attempt spends, saved as it goes, and what the budgets have left for it. */
export class Spending {
  tokens = 0;
  parts: Parts = { output: 0, cached: 0 };
  readonly #attempt: Attempt;
  /** Not the wall clock, which would charge a machine's sleep to the session. */
  readonly #startedAt = performance.now();
  readonly #earlierMs: number;
  #saved = { tokens: 0, ms: 0 };
  #day = 0;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
    this.#earlierMs = timeSpent(attempt.watch.record, attempt.session.number);
  }

  get sessionMs(): number {
    return this.#earlierMs + this.#ms;
  }

  get #ms(): number {
    return Math.round(performance.now() - this.#startedAt);
  }

  /** The most that this attempt may spend in all. */
  get allowance(): { issue: number; day: number } {
    const { services, watch, fence } = this.#attempt;
    const { tokens_per_issue, tokens_per_day = Number.POSITIVE_INFINITY } = services.config.budget;
    return {
      issue: tokens_per_issue - tokensSpent(watch.record, fence),
      day: tokens_per_day - this.#day + this.#saved.tokens,
    };
  }

  async saveIfDue(): Promise<void> {
    if (this.tokens !== this.#saved.tokens || this.#ms - this.#saved.ms > SAVE_TIME_EVERY_MS) await this.save();
    else await this.#readDay();
  }

  async save(): Promise<void> {
    const { services, watch, session, node, agent, fence } = this.#attempt;
    const spent = { tokens: this.tokens, ...this.parts, ms: this.#ms };
    const model = services.config.agents[agent]?.model;
    const usage = { session: session.number, agent, model, node: node?.id, fence, ...spent };
    await services.records.update(watch.record, (record) => recordUsage(record, usage));
    const price = priceOf(services.config.prices, model);
    const cost = price ? costAt(price, spent) - costAt(price, this.#saved) : 0;
    if (spent.tokens === this.#saved.tokens && cost === 0) await this.#readDay();
    else this.#day = await spendToday(services.store, { tokens: spent.tokens - this.#saved.tokens, cost });
    this.#saved = spent;
  }

  /** Other sessions draw on the day's budget too. */
  async #readDay(): Promise<void> {
    const { config, store } = this.#attempt.services;
    if (config.budget.tokens_per_day) this.#day = await spentToday(store);
  }

  async refundIfUnserved(): Promise<void> {
    const { services, watch, session, fence } = this.#attempt;
    await services.records.update(watch.record, (record) => refundAttempt(record, session.number, fence));
  }
}
