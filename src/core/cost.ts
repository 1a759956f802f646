import type { IssueRecord } from './record/record.ts';

/** US dollars for a million tokens. */
export interface Price {
  input: number;
  cached_input?: number | undefined;
  output: number;
}

/** The parts of a count of tokens that have their own price. The rest is input at the full price. */
export interface Parts {
  output: number;
  cached: number;
}

export interface Tokens extends Partial<Parts> {
  tokens: number;
}

export type Prices = Record<string, Price>;

export function priceOf(prices: Prices, model: string | undefined): Price | undefined {
  return model !== undefined && Object.hasOwn(prices, model) ? prices[model] : undefined;
}

export function costAt(price: Price, { tokens, output = 0, cached = 0 }: Tokens): number {
  const input = tokens - output - cached;
  return (input * price.input + cached * (price.cached_input ?? price.input) + output * price.output) / 1e6;
}

/** Null unless every model that worked on the Issue has a price: part of a sum would pass for the whole. */
export function costOf({ spend }: IssueRecord, prices: Prices): number | null {
  if (Object.keys(prices).length === 0) return null;
  let cost = 0;
  for (const { model, attempts } of spend) {
    const price = priceOf(prices, model);
    if (!price) return null;
    for (const attempt of Object.values(attempts)) cost += costAt(price, attempt);
  }
  return Number(cost.toFixed(6));
}
