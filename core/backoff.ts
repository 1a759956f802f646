const LONGEST_MS = 5 * 60_000;

/** Doubles from `firstMs` with each failure, up to five minutes. */
export function backoff(firstMs: number, failures: number): number {
  return Math.min(firstMs * 2 ** Math.max(failures - 1, 0), Math.max(LONGEST_MS, firstMs));
}
