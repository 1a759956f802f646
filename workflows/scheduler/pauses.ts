import { condition } from '@temporalio/workflow';
import { pausesInForce } from '../../core/notify/pause-events.ts';
import type { OperatorPauses, Queue } from '../../core/queue/state.ts';
import { persistent } from '../activities.ts';
import type { SchedulerState } from './state.ts';

/** A scheduler that starts empty must not start what the operator had paused. */
export async function loadPauses(queue: Queue): Promise<string> {
  const stored = await persistent(queue.settings, 'Load the pauses').readPauses();
  queue.paused ||= stored.paused;
  queue.pausedRepos = [...new Set([...stored.pausedRepos, ...queue.pausedRepos])];
  return JSON.stringify(pausesOf(stored));
}

/** Copies each change to the store. */
export async function storePauses({ queue, progress }: SchedulerState): Promise<never> {
  for (;;) {
    await condition(() => JSON.stringify(pausesOf(queue)) !== progress.storedPauses);
    const pauses = pausesOf(queue);
    progress.storedPauses = '';
    await persistent(queue.settings, 'Store the pauses').writePauses(pauses);
    progress.storedPauses = JSON.stringify(pauses);
  }
}

/** Tells the receivers of each pause, whoever or whatever began it. */
export async function announcePauses({ queue, progress }: SchedulerState): Promise<never> {
  const scopes = (): string => JSON.stringify(pausesInForce(queue).map(({ scope }) => scope));
  for (;;) {
    await condition(() => scopes() !== progress.toldPauses);
    const telling = scopes();
    progress.toldPauses = '';
    await persistent(queue.settings, 'Announce the pauses').announcePauses(pausesInForce(queue));
    progress.toldPauses = telling;
  }
}

function pausesOf({ paused, pausedRepos }: OperatorPauses): OperatorPauses {
  return { paused, pausedRepos };
}
