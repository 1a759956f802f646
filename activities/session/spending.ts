import { setTimeout as sleep } from 'node:timers/promises';
import { limitAsync } from 'es-toolkit';
import type { Account } from '../../adapters/gateway/meter.ts';
import { loadPrices, modelsOf, type PricedModels } from '../../adapters/prices.ts';
import { readDay, spendToday } from '../../adapters/store/days.ts';
import { dayLimitAt, issueLimitAt, type Overrun } from '../../core/budget.ts';
import { NOTHING, type Spent, sumOf } from '../../core/cost.ts';
import { timeSpent, totalSpent } from '../../core/issue/spend.ts';
import type { Budget } from '../../core/settings.ts';
import { priceOldAttempts } from '../prices.ts';
import { TICK_MS } from '../repeat.ts';
import { type Attempt, budgetOf } from './attempt.ts';

/** With no new tokens, the time is still saved this often. */
const SAVE_TIME_EVERY_MS = 5000;
/** The share of a budget that a stream may spend before other sessions can see it. */
const MAX_UNSAVED_SHARE = 0.02;

/** What one attempt spends, saved as it goes, and what the budgets have left for it. */
export class Spending implements Account {
  readonly models: PricedModels;
  readonly #attempt: Attempt;
  /** Not the wall clock, which would charge a machine's sleep to the session. */
  readonly #startedAt = performance.now();
  readonly #earlierMs: number;
  /** The day's total changes by differences, so two saves at once would count one twice. */
  readonly #alone = limitAsync((save: () => Promise<void>) => save(), 1);
  #total = NOTHING;
  /** How much of the total the day's document holds. */
  #saved = NOTHING;
  #savedAtMs = 0;
  /** What all other attempts have spent, as last read. */
  readonly #others = { issue: NOTHING, day: NOTHING };

  static async open(attempt: Attempt): Promise<Spending> {
    const { ports, watch, agent } = attempt;
    await priceOldAttempts(ports, watch.record);
    return new Spending(attempt, modelsOf(ports.config, agent, await loadPrices(ports.config)));
  }

  private constructor(attempt: Attempt, models: PricedModels) {
    this.models = models;
    this.#attempt = attempt;
    this.#earlierMs = timeSpent(attempt.watch.record, attempt.session.number);
  }

  get budget(): Budget {
    return budgetOf(this.#attempt);
  }

  get tokens(): number {
    return this.#total.tokens;
  }

  get sessionMs(): number {
    return this.#earlierMs + this.#ms;
  }

  get #ms(): number {
    return Math.round(performance.now() - this.#startedAt);
  }

  charge(total: Spent): void {
    this.#total = total;
  }

  limitAt(total: Spent): Overrun['limit'] | undefined {
    const { budget } = this;
    const { issue, day } = this.#others;
    return issueLimitAt(sumOf(issue, total), budget) ?? dayLimitAt(sumOf(day, total), budget);
  }

  isBehind(): boolean {
    const { usd_per_issue, usd_per_day } = this.budget;
    return this.#total.usd - this.#saved.usd > MAX_UNSAVED_SHARE * Math.min(usd_per_issue, usd_per_day);
  }

  /** While the store is down nothing is spent. The regular saves log why. */
  async settle(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        return await this.save();
      } catch {
        await sleep(TICK_MS);
      }
    }
  }

  saveIfDue(): Promise<void> {
    return this.#alone(async () => {
      const { ports, watch, id } = this.#attempt;
      if (this.#total !== this.#saved || this.#ms - this.#savedAtMs > SAVE_TIME_EVERY_MS) return this.#write();
      this.#others.issue = totalSpent(watch.record, id.number);
      this.#noteDay(await readDay(ports.store, Date.now()));
    });
  }

  save(): Promise<void> {
    return this.#alone(() => this.#write());
  }

  async refundIfUnserved(): Promise<void> {
    const { ports, watch, id } = this.#attempt;
    await ports.records.apply(watch.record, { type: 'refunded', attempt: id });
  }

  async #write(): Promise<void> {
    const { ports, watch, agent, id, session } = this.#attempt;
    const [total, ms] = [this.#total, this.#ms];
    const model = ports.config.agents[agent]?.model;
    const event = { type: 'spent', attempt: id, agent, model, cause: session.cause, spent: { ms, ...total } } as const;
    const { record } = await ports.records.apply(watch.record, event);
    this.#others.issue = totalSpent(record, id.number);
    const added = { tokens: total.tokens - this.#saved.tokens, cost: total.usd - this.#saved.usd };
    const day = await spendToday(ports.store, added);
    this.#saved = total;
    this.#savedAtMs = ms;
    this.#noteDay(day);
  }

  #noteDay({ tokens, cost }: { tokens: number; cost: number }): void {
    this.#others.day = sumOf({ tokens: tokens - this.#saved.tokens, usd: cost - this.#saved.usd });
  }
}
