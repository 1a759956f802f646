import { DAY_MS } from '../../adapters/store/days.ts';
import type { Outage } from '../../core/queue/state.ts';
import { formatCount } from '../../core/wording/text.ts';

export function dailyBudgetOutage(limit: number): Outage {
  const reason = `Paused until midnight UTC: the day's ${formatCount(limit)} tokens are spent (budget.tokens_per_day).`;
  return { scope: 'daily-budget', reason, retryAfterMs: DAY_MS - (Date.now() % DAY_MS) };
}
