import { ROLL_CALL_SIGNAL, SESSION_SIGNALS } from '../../core/messages.ts';
import { issueId, sessionId } from '../../core/names.ts';
import { release } from '../../core/queue/changes.ts';
import { dispatch } from '../../core/queue/dispatch.ts';
import type { Queue, Ticket } from '../../core/queue/state.ts';
import { notify } from '../messaging.ts';

/** The queue, and the scheduler's messages to the sessions in it. */
export class Desk {
  readonly queue: Queue;
  /** False while it is unknown who holds a slot. */
  counted = false;
  /** The run is about to continue as new. */
  closing = false;
  changed = false;
  sending = 0;
  /** About the last signal that was ignored. */
  note: string | undefined;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  grantSlots(): void {
    if (!this.counted || this.closing) return;
    for (const { ticket, grant } of dispatch(this.queue, Date.now())) this.send(ticket, SESSION_SIGNALS.grant, grant);
  }

  send(ticket: Ticket, signal: string, ...input: unknown[]): void {
    this.sending += 1;
    void notify(sessionId(ticket, ticket.session), signal, ...input).then(async (arrived) => {
      if (!arrived) await this.#dismiss(ticket);
      this.sending -= 1;
    });
  }

  /** A session that is gone cannot release its slot. Only its Issue knows whether it is still under way. */
  async #dismiss(ticket: Ticket): Promise<void> {
    release(this.queue, { nonce: ticket.nonce }, Date.now());
    this.changed = true;
    await notify(issueId(ticket), ROLL_CALL_SIGNAL);
  }
}
