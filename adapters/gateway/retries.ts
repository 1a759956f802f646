import { backoff } from '../../core/backoff.ts';
import type { ModelFault } from '../../core/model.ts';

/** With the default backoff, so many waits outlast a limit for each minute. */
const RATE_LIMIT_RETRIES = 7;
const OUTAGE_RETRIES = 2;
const LONGEST_WAIT_MS = 90_000;
/** Well short of the silence after which an agent gives a call up. */
const ALL_WAITS_MS = 4 * 60_000;

/** Decides whether one call is worth repeating, and when. */
export class Retries {
  readonly #firstMs: number;
  #waitedMs = 0;
  #limits = 0;
  #outages: number;

  /** `failures` are the tries that have broken off already. */
  constructor(backoffMs: number, failures = 0) {
    this.#firstMs = backoffMs / 4;
    this.#outages = failures;
  }

  /** How long to wait before the next try. Undefined when the fault will not pass soon. */
  next({ kind, retryAfterMs }: ModelFault): number | undefined {
    if (kind !== 'limit' && kind !== 'outage') return undefined;
    const isLimit = kind === 'limit' || retryAfterMs !== undefined;
    const failures = isLimit ? ++this.#limits : ++this.#outages;
    const ms = Math.max(retryAfterMs ?? 0, Math.min(backoff(this.#firstMs, failures), LONGEST_WAIT_MS));
    this.#waitedMs += ms;
    const isTooLong = ms > LONGEST_WAIT_MS || this.#waitedMs > ALL_WAITS_MS;
    return isTooLong || failures > (isLimit ? RATE_LIMIT_RETRIES : OUTAGE_RETRIES) ? undefined : ms;
  }
}
