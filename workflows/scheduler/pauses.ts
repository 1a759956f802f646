import { condition } from '@temporalio/workflow';
import { pausesInForce } from '../../core/notify/pause-events.ts';
import type { OperatorPauses, Queue } from '../../core/queue/state.ts';
import { persistent } from '../activities.ts';

/** A scheduler that starts empty must not start what the operator had paused. */
export async function recallPauses(queue: Queue): Promise<string> {
  const stored = await persistent(queue.settings, 'Recall the pauses').readPauses();
  queue.paused ||= stored.paused;
  queue.pausedRepos = [...new Set([...stored.pausedRepos, ...queue.pausedRepos])];
  return JSON.stringify(pausesOf(stored));
}

/** Copies each change to the store. `copy.storedPauses` is what the store is known to hold. */
export async function keepPauses(queue: Queue, copy: { storedPauses?: string }): Promise<never> {
  for (;;) {
    await condition(() => JSON.stringify(pausesOf(queue)) !== copy.storedPauses);
    const pauses = pausesOf(queue);
    copy.storedPauses = '';
    await persistent(queue.settings, 'Store the pauses').writePauses(pauses);
    copy.storedPauses = JSON.stringify(pauses);
  }
}

/** Tells the receivers of each pause, whoever or whatever began it. `copy.toldPauses` is what they are known to know. */
export async function tellPauses(queue: Queue, copy: { toldPauses?: string }): Promise<never> {
  const scopes = (): string => JSON.stringify(pausesInForce(queue).map(({ scope }) => scope));
  for (;;) {
    await condition(() => scopes() !== copy.toldPauses);
    const telling = scopes();
    copy.toldPauses = '';
    await persistent(queue.settings, 'Announce the pauses').announcePauses(pausesInForce(queue));
    copy.toldPauses = telling;
  }
}

function pausesOf({ paused, pausedRepos }: OperatorPauses): OperatorPauses {
  return { paused, pausedRepos };
}
