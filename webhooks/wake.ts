import type { Watch } from '../adapters/store/document-kinds.ts';
import type { Store } from '../adapters/store/store.ts';
import { readWatches } from '../adapters/store/watched-pulls.ts';
import { pollNow } from '../adapters/temporal/discovery-schedule.ts';
import { wakeIssue } from '../adapters/temporal/signals.ts';
import { timingOf } from '../core/step.ts';
import type { Context } from '../operator/operations/operation.ts';
import type { Subject, WakeUp } from './route.ts';

export type WakePorts = Pick<Context, 'config' | 'temporal' | 'store' | 'served'>;

/**
 * Wakes the workflow of each Issue that an event is about, which goes on in workflows/issue/issue.ts. Where those
 * Issues are not known, it starts a poll. False for an event that does not concern Control.
 */
export async function wakeIssues({ config, temporal, store, served }: WakePorts, route: WakeUp): Promise<boolean> {
  const { cause, repo, issue, subject, unblocks = false, changesAccess } = route;
  if (changesAccess) return pollNow(temporal).then(() => true);
  if (!repo || (await served.listedName(repo.repoId, repo.repo)) === undefined) return false;
  const watching = subject ? await issuesWatching(store, repo.repoId, subject) : [];
  const numbers = watching.length > 0 || issue === undefined ? watching : [issue];
  const wakeUps = numbers.map((number) => wakeIssue(temporal, { ...repo, number }, timingOf(config), cause));
  await Promise.all([...wakeUps, unblocks && pollNow(temporal)]);
  return numbers.length > 0 || unblocks;
}

async function issuesWatching(store: Store, repoId: number, { commit, branch, pull }: Subject): Promise<number[]> {
  const isAbout = (watch: Watch): unknown =>
    (commit && watch.commits.includes(commit)) || (branch && watch.base === branch) || (pull && watch.pull === pull);
  return (await readWatches(store, repoId)).filter(([, watch]) => isAbout(watch)).map(([number]) => number);
}
