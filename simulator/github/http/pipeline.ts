import { fullName, type GitHub } from '../model/state.ts';
import type { Write } from '../model/types.ts';
import type { LoggedRequest } from '../observations.ts';
import { errorFor, type Interceptors } from './interception.ts';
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
