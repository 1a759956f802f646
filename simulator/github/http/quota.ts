import { HttpError } from '../model/errors.ts';
import { now } from '../model/state.ts';
import type { Seconds } from '../model/types.ts';
import { replyToError } from './replies.ts';
import type { Reply, Resource } from './route.ts';

export interface QuotaLevel {
  limit: number;
  used: number;
  remaining: number;
  reset: Seconds;
}

type Window = { used: number; reset: Seconds; refused?: boolean };

/** The primary rate limit: a number of requests in each time window, for each caller, with REST and GraphQL counted apart. */
export class Quota {
  #limit = 5000;
  #windowSeconds = 3600;
  readonly #windows = new Map<string, Window>();

  /** Every caller starts afresh under the new limit. */
  set(limit: number, windowSeconds = 3600): void {
    this.#limit = limit;
    this.#windowSeconds = windowSeconds;
    this.#windows.clear();
  }

  #window(caller: string, resource: Resource): Window {
    const key = `${resource} ${caller}`;
    const running = this.#windows.get(key);
    if (running && now() < running.reset) return running;
    const fresh = { used: 0, reset: Math.ceil(Date.now() / 1000) + this.#windowSeconds };
    this.#windows.set(key, fresh);
    return fresh;
  }

  level(caller: string, resource: Resource): QuotaLevel {
    const { used, reset } = this.#window(caller, resource);
    return { limit: this.#limit, used, remaining: Math.max(0, this.#limit - used), reset };
  }

  /** The answer for a caller with nothing left. GraphQL gives it as an error under status 200, of one of two types. */
  refusal(caller: string, resource: Resource): Reply | undefined {
    if (this.level(caller, resource).remaining > 0) return undefined;
    const message = `API rate limit exceeded for ${caller}.`;
    if (resource === 'core') return replyToError(new HttpError(403, message));
    const window = this.#window(caller, resource);
    const error = window.refused
      ? { type: 'RATE_LIMIT', code: 'graphql_rate_limit', message: `API rate limit already exceeded for ${caller}.` }
      : { type: 'RATE_LIMITED', message };
    window.refused = true;
    return { json: { errors: [error] } };
  }

  spend(caller: string, resource: Resource): void {
    this.#window(caller, resource).used += 1;
  }

  headers(caller: string, resource: Resource): Record<string, string> {
    const fields = Object.entries({ ...this.level(caller, resource), resource });
    return Object.fromEntries(fields.map(([name, value]) => [`x-ratelimit-${name}`, String(value)]));
  }
}
