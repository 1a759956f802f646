import { STATUS_CODES } from 'node:http';
import { HttpError } from '../model/errors.ts';
import { fullName, type GitHub, sameName } from '../model/state.ts';
import type { Write } from '../model/types.ts';
import type { LoggedRequest } from '../observations.ts';
import type { Quota } from './quota.ts';
import { conditional, replyToError } from './replies.ts';
import type { Endpoint, Incoming, Reply } from './route.ts';

export interface Pipeline {
  gh: GitHub;
  quota: Quota;
  interceptors: Interceptors;
}

/** Authenticates a request and handles it between the interceptors, noting in `entry` the result. */
export async function runEndpoint(
  { gh, quota, interceptors }: Pipeline,
  endpoint: Endpoint,
  incoming: Incoming,
  entry: LoggedRequest,
): Promise<Reply> {
  const { route, params, body, resource } = endpoint;
  entry.route = route;
  entry.repo = endpoint.repo && fullName(endpoint.repo);
  const caller = endpoint.authenticate();
  entry.login = caller.account.login;
  const { method, repo, login, person } = entry;
  const request = { route, params, body, method, repo, login, person };

  async function handle(): Promise<Reply> {
    const charged = person ? undefined : resource;
    const exhausted = charged && quota.refusal(caller.quotaKey, charged);
    if (exhausted) return exhausted;
    let reply: Reply;
    try {
      reply = conditional(incoming, await endpoint.handle(caller));
    } catch (error) {
      reply = replyToError(error);
    }
    if (charged && reply.status !== 304) {
      quota.spend(caller.quotaKey, charged);
      entry.counted = true;
    }
    return reply;
  }

  let writes: Write[] = [];
  async function handleAlone(): Promise<Reply> {
    const before = gh.writes.length;
    const reply = await handle();
    writes = gh.writes.slice(before);
    return reply;
  }

  let fault = await interceptors.run({ ...request, phase: 'before', writes });
  let reply: Reply = { status: 0 };
  // A body can only be cut once there is one.
  if (!fault || fault === 'cut') {
    reply = await (endpoint.exclusive ? gh.exclusively(handleAlone) : handle());
    fault = (await interceptors.run({ ...request, phase: 'after', status: reply.status ?? 200, writes })) ?? fault;
  }
  entry.fault = typeof fault === 'object' ? 'status' : fault;
  if (typeof fault === 'object') reply = replyToError(errorFor(fault));
  return { ...reply, headers: { ...(resource && quota.headers(caller.quotaKey, resource)), ...reply.headers } };
}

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

function errorFor({ status, message, retryAfter }: StatusFault): HttpError {
  if (retryAfter === undefined) return new HttpError(status, message ?? STATUS_CODES[status] ?? 'Error');
  const headers = { 'retry-after': String(retryAfter) };
  return new HttpError(status, message ?? 'You have exceeded a secondary rate limit.', { headers });
}
