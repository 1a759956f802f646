import { setTimeout as sleep } from 'node:timers/promises';
import { compact } from 'es-toolkit';
import { sortPushRefusal } from '../../core/pull/refusals.ts';
import { isServerFault } from '../github/errors.ts';
import type { RemoteCall } from '../outages/remote-call.ts';
import { GitError, type GitOptions, git } from './git.ts';

const PING = { afterMs: 3000, withinMs: 10_000, everyMs: 15_000 };
const SERVER_FAULT =
  /no answer|timed out|i\/o timeout|too slow|could not resolve|no such host|(failed to|couldn't) connect|connection (refused|reset)|empty reply|(recv|send) failure|RPC failed; curl|early EOF|: EOF|(error:|HTTP) 5\d\d\b|server error|bad gateway|service unavailable|gateway time-?out/i;

export interface Remote {
  url: string;
  /** Asked for just before each use, as an App's token may not last. Empty for no credentials. */
  token(): Promise<string>;
  signal: AbortSignal;
  /** Counts its faults as those of the repository that the work is for. */
  guard?<Value>(call: Omit<RemoteCall<Value>, 'repo'>): Promise<Value>;
}

/** Resolves once the server has answered a small request, whatever it said. */
export type Ping = (signal: AbortSignal) => Promise<unknown>;

type Transfer = Pick<RemoteCall<unknown>, 'route' | 'target'> & { probe?: Ping };

/** Runs work that talks to the remote, unless an outage prevents it. */
export function guarded<Value>(
  remote: Remote,
  { route, target, probe }: Transfer,
  work: (remote: Remote) => Promise<Value>,
): Promise<Value> {
  if (!remote.guard) return work(remote);
  return remote.guard({
    route: `${route} ${remote.url}`,
    target,
    signal: remote.signal,
    run: (signal = remote.signal) => work({ ...remote, signal }),
    isFault: (error) =>
      error instanceof GitError
        ? SERVER_FAULT.test(error.output) && sortPushRefusal(error.output).kind === 'passing'
        : isServerFault(error),
    probe: probe && ((signal) => inTime(remote, probe, signal)),
  });
}

export function gitPing({ url, token }: Remote, folder: string): Ping {
  return async (signal) => git(folder, ['ls-remote', '--', url, 'HEAD'], { token: await token(), signal });
}

/** A transfer may rightly be silent for minutes, so one that takes long is given up only when a ping hangs too. */
export async function remoteGit(
  remote: Remote,
  folder: string,
  args: string[],
  { ping = gitPing(remote, folder), ...options }: GitOptions & { ping?: Ping } = {},
): Promise<string> {
  const ended = new AbortController();
  const signal = AbortSignal.any([remote.signal, ended.signal]);
  const anyAnswer: Ping = (stop) => ping(stop).catch((error: unknown) => stop.aborted && Promise.reject(error));
  const keepPinging = async (): Promise<never> => {
    for (let pause = PING.afterMs; ; pause = PING.everyMs) {
      await sleep(pause, undefined, { signal });
      await inTime(remote, anyAnswer, signal);
    }
  };
  const token = await remote.token();
  keepPinging().catch((error: unknown) => ended.abort(error));
  return git(folder, args, { ...options, token, signal }).finally(() => ended.abort());
}

async function inTime({ url }: Remote, ping: Ping, signal: AbortSignal | undefined): Promise<void> {
  const timeout = AbortSignal.timeout(PING.withinMs);
  await ping(AbortSignal.any(compact([signal, timeout]))).catch((error: unknown) => {
    throw timeout.aborted ? new GitError('transfer', undefined, `no answer from ${url}`) : error;
  });
}
