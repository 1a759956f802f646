import { STATUS_CODES } from 'node:http';
import { HttpError } from '../model/errors.ts';
import { sameName } from '../model/state.ts';
import type { Write } from '../model/types.ts';
import type { LoggedRequest } from '../observations.ts';

/** `drop` destroys the connection, `cut` does so halfway through the body, and a status replaces the answer. */
export type Fault = 'drop' | 'cut' | StatusFault;

export interface StatusFault {
  status: number;
  message?: string;
  /** Seconds, sent as `Retry-After`. */
  retryAfter?: number;
}

export interface Intercepted extends Pick<LoggedRequest, 'route' | 'method' | 'repo' | 'person'> {
  /** Before the handler nothing has changed. After it, the write stands and the answer is not yet sent. */
  phase: 'before' | 'after';
  params: Record<string, string>;
  login: string;
  body: unknown;
  /** Only after the handler. */
  status?: number;
  /** What this request changed. */
  writes: Write[];
}

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that only watches returns nothing
export type Interceptor = (request: Intercepted) => Fault | void | Promise<Fault | void>;

/** Whose requests a fault applies to: this login's, or else everyone's except those sent by `as()`. */
export interface FaultScope {
  login?: string;
}

export class Interceptors {
  readonly #entries = new Set<{ hook: Interceptor; scope: FaultScope }>();

  /** Returns a function that removes the hook. */
  add(hook: Interceptor, scope: FaultScope = {}): () => void {
    const entry = { hook, scope };
    this.#entries.add(entry);
    return () => void this.#entries.delete(entry);
  }

  /** Runs the hooks in the order they were added, as far as the first that gives a fault. */
  async run(request: Intercepted): Promise<Fault | undefined> {
    for (const { hook, scope } of this.#entries) {
      if (scope.login === undefined ? request.person : !sameName(scope.login, request.login)) continue;
      const fault = await hook(request);
      if (fault) return fault;
    }
    return undefined;
  }
}

export function errorFor({ status, message, retryAfter }: StatusFault): HttpError {
  if (retryAfter === undefined) return new HttpError(status, message ?? STATUS_CODES[status] ?? 'Error');
  const headers = { 'retry-after': String(retryAfter) };
  return new HttpError(status, message ?? 'You have exceeded a secondary rate limit.', { headers });
}
