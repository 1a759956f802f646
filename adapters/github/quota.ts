import { delay, noop } from 'es-toolkit';
import { RateLimitError } from '../../core/errors.ts';
import { formatTime } from '../../core/wording/text.ts';
import { documents, type QuotaLevels } from '../store/document-kinds.ts';
import { readDocument, updateDocument } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import type { GitHubError } from './errors.ts';

const MINUTE_MS = 60_000;
/** The share of the hourly quota that only deliveries may use. */
const RESERVE = 0.2;
/** GitHub wants writes a second apart, and allows 80 a minute and 500 an hour. Writes that can wait stop short of that. */
const WRITE_WINDOWS = [
  { ms: 1000, most: 1 },
  { ms: MINUTE_MS, most: 60 },
  { ms: 60 * MINUTE_MS, most: 350 },
];

/** Writers that must wait are sent back this far apart, or a long queue would come back all at once, again and again. */
const WRITERS_APART_MS = 1000;

const SHORT_WAIT_MS = 3000;

const SHARE_EVERY_MS = 10_000;
/** A limit that another host has met is known here within this time. */
const LIMITS_FRESH_MS = 500;

/** When each quota's limit ends. */
type Limits = Record<string, number>;

type Headers = GitHubError['headers'];

/** Keeps callers within what GitHub allows each token. All hosts obey a limit, and each paces its own writes. */
export class Quota {
  readonly #store: Store;
  readonly #onLimit: (message: string) => void;
  readonly #lowUntil = new Map<string, number>();
  readonly #sharedAt = new Map<string, number>();
  readonly #refusalsInARow = new Map<string, number>();
  readonly #writes = new Map<string, number[]>();
  readonly #lastWriteAt = new Map<string, number>();
  #limits: { at: number; read: Promise<Limits | undefined> } | undefined;

  constructor(store: Store, onLimit: (message: string) => void) {
    this.#store = store;
    this.#onLimit = onLimit;
  }

  /** Throws when the request must wait for more than a moment. */
  async admit(quota: string, { write, canWait }: { write: boolean; canWait: boolean }): Promise<void> {
    const until = (await this.#readLimits())?.[quota] ?? 0;
    const now = Date.now();
    if (until > now) throw limited(until);

    const writes = this.#writes.get(quota) ?? [];
    const windows = write ? WRITE_WINDOWS.map(({ ms, most }) => (writes.at(-most) ?? 0) + ms) : [];
    const free = canWait ? Math.max(now, this.#lowUntil.get(quota) ?? 0, ...windows) : now;
    if (free > now + SHORT_WAIT_MS) {
      const retryAt = write ? this.#nextWriteAt(quota, free) : free;
      throw new RateLimitError("Waiting, to leave GitHub's quota to work that is under way.", retryAt - now);
    }
    if (write)
      this.#writes.set(
        quota,
        [...writes.filter((at) => at > now - 60 * MINUTE_MS), free].sort((a, b) => a - b),
      );
    if (free > now) await delay(free - now);
  }

  #readLimits(): Promise<Limits | undefined> {
    if (!this.#limits || Date.now() - this.#limits.at >= LIMITS_FRESH_MS)
      this.#limits = { at: Date.now(), read: readDocument(this.#store, documents.githubLimit) };
    return this.#limits.read;
  }

  #nextWriteAt(quota: string, free: number): number {
    const retryAt = Math.max(free, (this.#lastWriteAt.get(quota) ?? 0) + WRITERS_APART_MS);
    this.#lastWriteAt.set(quota, retryAt);
    return retryAt;
  }

  noteReply(quota: string, headers: Headers): void {
    this.#refusalsInARow.delete(quota);
    if (headers['x-ratelimit-resource'] === 'graphql' || headers['x-ratelimit-limit'] === undefined) return;
    const level = { limit: Number(headers['x-ratelimit-limit']), remaining: Number(headers['x-ratelimit-remaining']) };
    const isLow = level.remaining < level.limit * RESERVE;
    this.#lowUntil.set(quota, isLow ? Number(headers['x-ratelimit-reset']) * 1000 : 0);
    this.#share(quota, level);
  }

  /** For the metrics, which another process may serve. A figure that is lost is replaced by the next. */
  #share(quota: string, level: QuotaLevels[string]): void {
    if (Date.now() - (this.#sharedAt.get(quota) ?? 0) < SHARE_EVERY_MS) return;
    this.#sharedAt.set(quota, Date.now());
    updateDocument(this.#store, documents.githubQuota, (all) => ({ ...all, [quota]: level })).catch(noop);
  }

  /** Records a refusal as a limit that all must wait out. */
  async noteLimit(quota: string, headers: Headers): Promise<RateLimitError> {
    const refusalsInARow = this.#refusalsInARow.get(quota) ?? 0;
    this.#refusalsInARow.set(quota, refusalsInARow + 1);
    const now = Date.now();
    const until = Math.max(now + 1000, statedEnd(headers, now) ?? now + MINUTE_MS * 2 ** Math.min(refusalsInARow, 4));
    let known = false;
    await updateDocument(this.#store, documents.githubLimit, (limits = {}) => {
      known = (limits[quota] ?? 0) > now;
      return { ...limits, [quota]: Math.max(limits[quota] ?? 0, until) };
    });
    this.#limits = undefined;
    const error = limited(until);
    if (!known) this.#onLimit(error.message);
    return error;
  }
}

export function isRateLimit({ status, headers, message }: GitHubError): boolean {
  if (status === 429) return true;
  return status === 403 && (statedEnd(headers, 0) !== undefined || /rate limit/i.test(message));
}

function statedEnd(headers: Headers, now: number): number | undefined {
  const retryAfter = Number(headers['retry-after']);
  if (Number.isFinite(retryAfter)) return now + retryAfter * 1000;
  const reset = Number(headers['x-ratelimit-reset']);
  return Number(headers['x-ratelimit-remaining']) === 0 && Number.isFinite(reset) ? reset * 1000 : undefined;
}

function limited(until: number): RateLimitError {
  return new RateLimitError(`GitHub's rate limit pauses requests until ${formatTime(until)}.`, until - Date.now());
}
