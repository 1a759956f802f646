import { readJson, updateDocument } from '../../adapters/store/documents.ts';
import type { Store } from '../../adapters/store/store.ts';
import type { Outage } from '../../core/queue/state.ts';
import { keys } from '../../core/store-keys.ts';
import { formatCount } from '../../core/wording/text.ts';

const DAY_MS = 24 * 60 * 60_000;

interface Day {
  tokens: number;
}

export async function spentToday(store: Store): Promise<number> {
  return (await readJson<Day>(store, keys.day(Date.now())))?.tokens ?? 0;
}

/** Returns the new total. A correction of an estimate can be negative. */
export async function spendToday(store: Store, tokens: number): Promise<number> {
  const add = (day: Day | undefined): Day => ({ tokens: Math.max(0, (day?.tokens ?? 0) + tokens) });
  return (await updateDocument(store, keys.day(Date.now()), add)).tokens;
}

export function dailyBudgetOutage(limit: number): Outage {
  const reason = `Paused until midnight UTC: the day's ${formatCount(limit)} tokens are spent (budget.tokens_per_day).`;
  return { scope: 'daily-budget', reason, retryAfterMs: DAY_MS - (Date.now() % DAY_MS) };
}
