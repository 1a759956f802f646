import { keys } from '../../core/store-keys.ts';
import { readJson, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

export const DAY_MS = 24 * 60 * 60_000;

/** What all Issues spent on one day in UTC. The cost is that of the models which had a price then. */
export interface Day {
  tokens: number;
  cost: number;
}

export async function readDay(store: Store, at: number): Promise<Day> {
  return { tokens: 0, cost: 0, ...(await readJson<Day>(store, keys.day(at))) };
}

/** Returns the day's totals. A correction of an estimate can be negative. */
export function spendToday(store: Store, { tokens, cost }: Day): Promise<Day> {
  if (tokens === 0 && cost === 0) return readDay(store, Date.now());
  const add = (day: Day | undefined): Day => ({
    tokens: Math.max(0, (day?.tokens ?? 0) + tokens),
    cost: Math.max(0, (day?.cost ?? 0) + cost),
  });
  return updateDocument(store, keys.day(Date.now()), add);
}
