import { ApplicationFailure, Context } from '@temporalio/activity';
import { postEvent } from '../adapters/receivers.ts';
import type { Receiver } from '../config/secrets.ts';
import { type Notice, RETRY_WINDOW_MS } from '../core/notify/events.ts';
import type { Ports } from './ports.ts';

const GONE = 410;

export interface ReceiverActivities {
  deliver(notice: Notice): Promise<void>;
}

/** Not wrapped like the other steps: a try is too short to need heartbeats, and its failure sets the next delay. */
export function receiverActivities({ log }: Ports<'log'>, receiver: Receiver): ReceiverActivities {
  return {
    async deliver({ receiver: name, event }) {
      const { cancellationSignal, info } = Context.current();
      const refusal = await postEvent(receiver, event, cancellationSignal);
      if (!refusal) return;
      const { problem, status, retryAfterMs } = refusal;
      const message = `The receiver ${name} ${problem}.`;
      // A receiver that is down for a day would otherwise fill the log.
      if (Number.isInteger(Math.log2(info.attempt))) log.warn({ event: event.id, attempt: info.attempt }, message);
      throw ApplicationFailure.create({
        message,
        nonRetryable: status === GONE,
        nextRetryDelay: retryAfterMs && Math.min(retryAfterMs, RETRY_WINDOW_MS),
      });
    },
  };
}
