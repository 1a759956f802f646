import type { Queue } from '../queue/state.ts';
import type { LifecycleEvent, PauseData } from './events.ts';

/** Which pauses have been announced, of those that are still in force. */
export interface PauseProgress {
  scopes: string[];
  count: number;
}

export function pausesInForce(queue: Pick<Queue, 'paused' | 'pausedRepos' | 'outages'>): PauseData[] {
  return [
    ...(queue.paused ? [{ scope: 'all', repo: null, reason: 'An operator paused the queue.' }] : []),
    ...queue.pausedRepos.map((repo) => ({ scope: `repo:${repo}`, repo, reason: `An operator paused ${repo}.` })),
    ...Object.entries(queue.outages).map(([scope, { reason }]) => ({ scope, repo: null, reason })),
  ];
}

/** One event for each pause that has begun. The time keeps two installations' ids apart at a shared receiver. */
export function duePauseEvents(
  pauses: PauseData[],
  now: number,
  told: PauseProgress = { scopes: [], count: 0 },
): { events: LifecycleEvent[]; progress: PauseProgress } {
  const timestamp = new Date(now).toISOString();
  const begun = pauses.filter(({ scope }) => !told.scopes.includes(scope));
  const idOf = (index: number): string => `paused-${now}-${told.count + index + 1}`;
  const events = begun.map((data, index): LifecycleEvent => ({ id: idOf(index), type: 'paused', timestamp, data }));
  return { events, progress: { scopes: pauses.map(({ scope }) => scope), count: told.count + events.length } };
}
