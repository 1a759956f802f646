import { recordUsage, refundAttempt, timeSpent, tokensSpent } from '../../core/record/spend.ts';
import type { Attempt } from './attempt.ts';
import { spendToday, spentToday } from './daily-budget.ts';

/** With no new tokens, the time is still saved this often. */
const SAVE_TIME_EVERY_MS = 5000;

/** What one attempt spends, saved as it goes, and what the budgets have left for it. */
export class Spending {
  tokens = 0;
  readonly #attempt: Attempt;
  readonly #startedAt = Date.now();
  readonly #earlierMs: number;
  #saved = { tokens: 0, at: 0 };
  #addedToDay = 0;
  #day = 0;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
    this.#earlierMs = timeSpent(attempt.watch.record, attempt.session.number);
  }

  get sessionMs(): number {
    return this.#earlierMs + Date.now() - this.#startedAt;
  }

  /** The most that this attempt may spend in all. */
  get allowance(): { issue: number; day: number } {
    const { services, watch, fence } = this.#attempt;
    const { tokens_per_issue, tokens_per_day = Number.POSITIVE_INFINITY } = services.config.budget;
    return {
      issue: tokens_per_issue - tokensSpent(watch.record, fence),
      day: tokens_per_day - this.#day + this.#addedToDay,
    };
  }

  async saveIfDue(): Promise<void> {
    const { config, store } = this.#attempt.services;
    if (this.tokens !== this.#saved.tokens || Date.now() - this.#saved.at > SAVE_TIME_EVERY_MS) await this.save();
    else if (config.budget.tokens_per_day) this.#day = await spentToday(store);
  }

  async save(): Promise<void> {
    const { services, watch, session, fence } = this.#attempt;
    const { tokens } = this;
    const usage = {
      session: session.number,
      agent: watch.record.run.agent,
      fence,
      tokens,
      ms: Date.now() - this.#startedAt,
    };
    await services.records.update(watch.record, (record) => recordUsage(record, usage));
    this.#day = await spendToday(services.store, tokens - this.#addedToDay);
    this.#addedToDay = tokens;
    this.#saved = { tokens, at: Date.now() };
  }

  async refundIfUnserved(): Promise<void> {
    const { services, watch, session, fence } = this.#attempt;
    await services.records.update(watch.record, (record) => refundAttempt(record, session.number, fence));
  }
}
