import { fullName, type GitHub } from '../model/state.ts';
import type { Write } from '../model/types.ts';
import type { LoggedRequest } from '../observations.ts';
import type { Caller } from './caller.ts';
import type { Endpoint, Incoming } from './endpoint.ts';
import { errorFor, type Fault, type Interceptors } from './interception.ts';
import type { Quota } from './quota.ts';
import { conditional, replyToError } from './replies.ts';
import type { Reply } from './route.ts';

export interface Pipeline {
  gh: GitHub;
  quota: Quota;
  interceptors: Interceptors;
  writes: readonly Write[];
}

/** Authenticates a request and handles it between the interceptors, noting in `entry` what became of it. */
export async function runEndpoint(
  pipeline: Pipeline,
  endpoint: Endpoint,
  incoming: Incoming,
  entry: LoggedRequest,
): Promise<Reply> {
  const { route, params, body, resource } = endpoint;
  entry.route = route;
  entry.repo = endpoint.repo && fullName(endpoint.repo);
  const caller = endpoint.authenticate();
  entry.login = caller.account.login;
  const request = {
    route,
    params,
    body,
    method: entry.method,
    repo: entry.repo,
    login: entry.login,
    person: entry.person,
  };

  let fault: Fault | undefined = await pipeline.interceptors.run({ ...request, phase: 'before', writes: [] });
  let reply: Reply = { status: 0 };
  // A body can only be cut once there is one.
  if (!fault || fault === 'cut') {
    const work = (): Promise<Handled> => handle(pipeline, endpoint, incoming, caller, entry);
    const handled = await (endpoint.exclusive ? pipeline.gh.exclusively(work) : work());
    reply = handled.reply;
    const outcome = { status: reply.status ?? 200, writes: endpoint.exclusive ? handled.writes : [] };
    fault = (await pipeline.interceptors.run({ ...request, phase: 'after', ...outcome })) ?? fault;
  }
  entry.fault = typeof fault === 'object' ? 'status' : fault;
  if (typeof fault === 'object') reply = replyToError(errorFor(fault));
  return {
    ...reply,
    headers: { ...(resource && pipeline.quota.headers(caller.quotaKey, resource)), ...reply.headers },
  };
}

interface Handled {
  reply: Reply;
  writes: Write[];
}

async function handle(
  { quota, writes }: Pipeline,
  endpoint: Endpoint,
  incoming: Incoming,
  caller: Caller,
  entry: LoggedRequest,
): Promise<Handled> {
  const resource = entry.person ? undefined : endpoint.resource;
  const exhausted = resource && quota.refusal(caller.quotaKey, resource);
  if (exhausted) return { reply: exhausted, writes: [] };
  const writesBefore = writes.length;
  let reply: Reply;
  try {
    reply = conditional(incoming, await endpoint.handle(caller));
  } catch (error) {
    reply = replyToError(error);
  }
  if (resource && reply.status !== 304) {
    quota.spend(caller.quotaKey, resource);
    entry.counted = true;
  }
  return { reply, writes: writes.slice(writesBefore) };
}
