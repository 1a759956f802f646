import type { SignalDefinition } from '@temporalio/workflow';
import { issueId, sessionId } from '../../core/names.ts';
import { release } from '../../core/queue/changes.ts';
import { dispatch } from '../../core/queue/dispatch.ts';
import type { Queue, Ticket } from '../../core/queue/state.ts';
import { grantSignal, resyncSignal } from '../messages.ts';
import { sendSignal } from '../messaging.ts';

/** How far the background tasks have got. It goes through continue-as-new with the queue, so the names must stay. */
export interface Progress {
  auditAt: number;
  /** The resync with the workflows that are older than this scheduler. Until it ends, no slot is granted. */
  rollCall?: { before: number; page?: string; sessions: number };
  /** The pauses as the store has them, and as the receivers of events know them. */
  storedPauses?: string;
  toldPauses?: string;
}

/** The queue, and the scheduler's signals to the sessions in it. */
export class SchedulerState {
  readonly queue: Queue;
  readonly progress: Progress;
  /** The run is about to continue as new. */
  closing = false;
  changed = false;
  sending = 0;
  /** About the last signal that was ignored. */
  note: string | undefined;

  constructor(queue: Queue, progress: Progress) {
    this.queue = queue;
    this.progress = progress;
  }

  grantSlots(): void {
    if (this.progress.rollCall || this.closing) return;
    for (const { ticket, grant } of dispatch(this.queue, Date.now())) this.send(ticket, grantSignal, grant);
  }

  send<Input extends unknown[]>(ticket: Ticket, signal: SignalDefinition<Input>, ...input: NoInfer<Input>): void {
    this.sending += 1;
    void sendSignal(sessionId(ticket, ticket.session), signal, ...input).then(async (arrived) => {
      if (!arrived) await this.#releaseLost(ticket);
      this.sending -= 1;
    });
  }

  /** A session that is gone cannot release its slot. Only its Issue knows whether it is still under way. */
  async #releaseLost(ticket: Ticket): Promise<void> {
    release(this.queue, { nonce: ticket.nonce }, Date.now());
    this.changed = true;
    await sendSignal(issueId(ticket), resyncSignal);
  }
}
