/** US dollars for a million tokens. A rate that is left out is that of `input`. */
export interface Rates {
  input: number;
  cached_input?: number | undefined;
  cache_write?: number | undefined;
  /** By default that of `cache_write`. */
  cache_write_1h?: number | undefined;
  output: number;
}

export interface Price extends Rates {
  /** The rates for the whole of a request whose input is longer than `above` tokens, in rising order. */
  tiers?: (Rates & { above: number })[];
}

/** The parts of a count of tokens that have their own rate. The rest is plain input. */
export interface Parts {
  output?: number | undefined;
  cached?: number | undefined;
  written?: number | undefined;
  writtenForAnHour?: number | undefined;
}

export interface Tokens extends Parts {
  tokens: number;
}

export interface Spent {
  tokens: number;
  usd: number;
  /** Those of the tokens whose model had no price. */
  unpriced: number;
}

export const NOTHING: Spent = { tokens: 0, usd: 0, unpriced: 0 };

/** What one request costs, in US dollars. */
export function costAt(price: Price, used: Tokens): number {
  const { tokens, output = 0, cached = 0, written = 0, writtenForAnHour = 0 } = used;
  const rates: Rates = price.tiers?.findLast(({ above }) => tokens - output > above) ?? price;
  const { input, cached_input = input, cache_write = input, cache_write_1h = cache_write } = rates;
  const plain = tokens - output - cached - written - writtenForAnHour;
  const forCache = cached * cached_input + written * cache_write + writtenForAnHour * cache_write_1h;
  return (plain * input + forCache + output * rates.output) / 1e6;
}

export function spentOn(price: Price | undefined, used: Tokens): Spent {
  const { tokens } = used;
  return price ? { tokens, usd: costAt(price, used), unpriced: 0 } : { tokens, usd: 0, unpriced: tokens };
}

export function sumOf(...amounts: Partial<Spent>[]): Spent {
  const sum = (name: keyof Spent): number => amounts.reduce((total, each) => total + (each[name] ?? 0), 0);
  return { tokens: sum('tokens'), usd: sum('usd'), unpriced: sum('unpriced') };
}

/** Without the noise of binary fractions. */
export function roundDollars(usd: number): number {
  return Number(usd.toFixed(6));
}
