import { DAY_MS, readDay } from '../../adapters/store/days.ts';
import { type DayLimit, dayLimitAt, type Overrun, whyDayPaused } from '../../core/budget.ts';
import type { Outage } from '../../core/queue/state.ts';
import type { Budget } from '../../core/settings.ts';
import type { Services } from '../services.ts';

/** Undefined when midnight has passed since the budget was reached. */
export function dailyBudgetOutage(overrun: Overrun<DayLimit>, budget: Budget, reachedAt: number): Outage | undefined {
  const retryAfterMs = reachedAt - (reachedAt % DAY_MS) + DAY_MS - Date.now();
  return retryAfterMs > 0 ? { scope: 'daily-budget', reason: whyDayPaused(overrun, budget), retryAfterMs } : undefined;
}

export async function checkDailyBudget({ store, config }: Services): Promise<Outage | undefined> {
  const now = Date.now();
  const { tokens, cost } = await readDay(store, now);
  const limit = dayLimitAt({ tokens, usd: cost }, config.budget);
  return limit && dailyBudgetOutage({ limit }, config.budget, now);
}
