import { enqueue, isReplacedBy, removeReplaced } from '../../core/queue/changes.ts';
import { isPaused, whyWaiting } from '../../core/queue/dispatch.ts';
import type { Admission, Enqueue } from '../../core/queue/state.ts';
import { grantSignal, resyncSignal } from '../messages.ts';
import type { SchedulerState } from './state.ts';

/** Queues the requests, grants what it can, and tells each request whether it waits and why. */
export function admit(state: SchedulerState, requests: Enqueue[]): Admission[] {
  const { queue } = state;
  const refusals = requests.map((request) => join(state, request));
  state.grantSlots();
  state.changed = true;
  return requests.map(({ ticket }, index): Admission => {
    const refusal = refusals[index];
    if (refusal) return { admitted: false, waiting: refusal };
    const hasSlot = queue.holders.some((holder) => holder.ticket.nonce === ticket.nonce);
    if (hasSlot) return { admitted: true };
    const queued = queue.waiting.findLast(({ nonce }) => nonce === ticket.nonce);
    if (queued) queued.knowsOfPause = isPaused(queue, ticket, Date.now());
    return { admitted: true, waiting: whyWaiting(queue, ticket, Date.now()) };
  });
}

/** Returns why not, when the queue is full. */
function join(state: SchedulerState, request: Enqueue): string | undefined {
  const { queue } = state;
  // This request may be the stale one, delivered late. The resync makes a session that still waits ask again.
  for (const other of removeReplaced(queue, request.ticket)) state.send(other, resyncSignal);
  // A session releases any slot that it did not ask for, so this frees the slot of one that was terminated.
  for (const { ticket, host } of queue.holders)
    if (isReplacedBy(ticket, request.ticket))
      state.send(ticket, grantSignal, { nonce: ticket.nonce, host, probes: [] });
  return enqueue(queue, request);
}
