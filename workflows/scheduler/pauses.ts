import { condition, patched, sleep } from '@temporalio/workflow';
import { pausesInForce } from '../../core/notify/pause-events.ts';
import { isPaused } from '../../core/queue/dispatch.ts';
import type { OperatorPauses, Queue, Ticket } from '../../core/queue/state.ts';
import { persistent } from '../activities.ts';
import { resyncSignal } from '../messages.ts';
import type { SchedulerState } from './state.ts';

/** Each correction edits a comment, so a pause must not cost a long queue GitHub's quota. */
const TOLD_OF_A_PAUSE = 100;
const CORRECTIONS = { atOnce: 20, everyMs: 1000 };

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

/** Has the sessions ask again why they wait, when a pause has begun or ended since they were told. */
export async function correctReasons(state: SchedulerState): Promise<never> {
  const { queue } = state;
  const pauses = (): string => JSON.stringify([pausesOf(queue), Object.keys(queue.outages)]);
  const outdated = (): Ticket[] =>
    queue.waiting.filter((ticket, place) =>
      isPaused(queue, ticket, Date.now()) ? !ticket.knowsOfPause && place < TOLD_OF_A_PAUSE : ticket.knowsOfPause,
    );
  for (;;) {
    const known = pauses();
    if (state.closing || outdated().length === 0 || !patched('correct-reasons')) {
      await condition(() => pauses() !== known);
      continue;
    }
    // Those that get a slot at once need no other reason.
    await sleep(CORRECTIONS.everyMs);
    for (const ticket of state.closing ? [] : outdated().slice(0, CORRECTIONS.atOnce)) {
      ticket.knowsOfPause = !ticket.knowsOfPause;
      state.send(ticket, resyncSignal);
    }
  }
}

function pausesOf({ paused, pausedRepos }: OperatorPauses): OperatorPauses {
  return { paused, pausedRepos };
}
