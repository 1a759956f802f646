import { type Day, documents } from './document-kinds.ts';
import { readDocument, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

export const DAY_MS = 24 * 60 * 60_000;

export async function readDay(store: Store, at: number): Promise<Day> {
  return (await readDocument(store, documents.day(at))) ?? { tokens: 0, cost: 0 };
}

/** Returns the day's totals. A correction of an estimate can be negative. */
export function spendToday(store: Store, { tokens, cost }: Day): Promise<Day> {
  if (tokens === 0 && cost === 0) return readDay(store, Date.now());
  const add = (day: Day | undefined): Day => ({
    tokens: Math.max(0, (day?.tokens ?? 0) + tokens),
    cost: Math.max(0, (day?.cost ?? 0) + cost),
  });
  return updateDocument(store, documents.day(Date.now()), add);
}
