import { allow, approveWaiting } from './accept.ts';
import { checks } from './checks.ts';
import { outcomeCheck, outcomeShow, route } from './contract.ts';
import { diff } from './diff.ts';
import { dismiss } from './dismiss.ts';
import { explain } from './explain.ts';
import { logs } from './logs.ts';
import type { Operation } from './operation.ts';
import { outcomeDefer, outcomeRecord, outcomeRevise } from './outcome-writes.ts';
import { about, spend } from './overview.ts';
import { providersList, providersResolve } from './providers.ts';
import { drain, pause, queue, resume } from './queue.ts';
import { reload } from './reload.ts';
import { run, submit } from './start.ts';
import { stats } from './stats.ts';
import { status } from './status.ts';
import { retry, stop, tell } from './steer.ts';

/** All that an operator can do. */
export const OPERATIONS: Operation[] = [
  status,
  explain,
  logs,
  diff,
  checks,
  submit,
  run,
  tell,
  stop,
  retry,
  approveWaiting,
  allow,
  dismiss,
  route,
  outcomeCheck,
  outcomeShow,
  outcomeRecord,
  outcomeRevise,
  outcomeDefer,
  providersList,
  providersResolve,
  queue,
  pause,
  resume,
  drain,
  reload,
  spend,
  stats,
  about,
];

export function routeOf({ name, scope, posts }: Operation): { method: 'GET' | 'POST'; url: string } {
  return { method: scope === 'read' && !posts ? 'GET' : 'POST', url: `/api/${name.replaceAll(' ', '/')}` };
}
