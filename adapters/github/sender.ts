import type { Octokit } from '@octokit/rest';
import { type Guard, type RemoteCall, unguarded } from '../outages/remote-call.ts';
import type { Auth } from './auth.ts';
import { GitHubError, hasStatus, isServerFault } from './errors.ts';
import { retryWhileNew } from './new-token.ts';
import type { PageCache } from './page-cache.ts';
import { isRateLimit, type Quota } from './quota.ts';

/** On whose behalf requests are made. */
export interface Caller {
  signal?: AbortSignal | undefined;
  /** Throws when another attempt may have taken over. Asked just before each write. */
  assertCurrent?(): void;
  /** Such a caller gives way when the quota runs low. */
  canWait?: boolean;
  guard?: Guard;
}

export interface Connection {
  octokit: Octokit;
  auth: Auth;
  quota: Quota;
  pages: PageCache;
}

export interface ApiRequest {
  repo: string;
  route: string;
  params: Record<string, unknown>;
  write: boolean;
  headers?: object | undefined;
}

export interface Reply {
  data: unknown;
  headers: Awaited<ReturnType<Octokit['request']>>['headers'];
  quota: string;
}

/** Sends a request with the repository's token, unless the quota or an outage prevents it. */
export function send(connection: Connection, caller: Caller, request: ApiRequest): Promise<Reply> {
  const { repo, route, params, write } = request;
  const probe: RemoteCall<Reply>['probe'] = (signal) => sendNow(connection, { signal }, request);
  return (caller.guard ?? unguarded)({
    repo,
    // The same for every Issue, comment and commit.
    route: `${write ? 'write' : 'read'} ${route.replace(/\?.*/, '').replace(/\/(\d+|[0-9a-f]{40})(?=\/|$)/g, '/ID')}`,
    target: `${route} ${JSON.stringify(params, ['issue_number', 'pull_number', 'comment_id', 'variables', 'number'])}`,
    signal: caller.signal,
    run: (signal) => sendNow(connection, { ...caller, signal }, request),
    isFault: isServerFault,
    probe: write ? undefined : probe,
  });
}

async function sendNow(connection: Connection, caller: Caller, request: ApiRequest): Promise<Reply> {
  const { octokit, auth, quota: quotas } = connection;
  const { signal, canWait = false } = caller;
  const { repo, route, params, write } = request;
  for (let mayRenew = true; ; mayRenew = false) {
    const access = await withinQuota(connection, () => auth.access(repo));
    const { token, quota } = access;
    await quotas.admit(quota, { write, canWait });
    const headers = { ...request.headers, authorization: `token ${token}` };
    const options = { ...(params.request as object), signal };
    const call = (): ReturnType<Octokit['request']> => {
      if (write) caller.assertCurrent?.();
      return octokit.request(route, { ...params, headers, request: options });
    };
    try {
      const reply = await retryWhileNew(access, call, signal);
      quotas.noteReply(quota, reply.headers);
      return { data: reply.data, headers: reply.headers, quota };
    } catch (error) {
      if (error instanceof GitHubError && isRateLimit(error)) throw await quotas.noteLimit(quota, error.headers);
      if (!(hasStatus(error, 401) && mayRenew && auth.discard(access))) throw error;
    }
  }
}

/** For the few calls that establish who Control is, and so have no installation's quota yet. */
export async function withinQuota<Value>({ quota, auth }: Connection, call: () => Promise<Value>): Promise<Value> {
  // A plain token needs no call, and git may use it while the API is limited.
  if (auth.isApp) await quota.admit('token', { write: false, canWait: false });
  try {
    return await call();
  } catch (error) {
    if (error instanceof GitHubError && isRateLimit(error)) throw await quota.noteLimit('token', error.headers);
    throw error;
  }
}
