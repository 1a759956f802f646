import { Webhook } from 'standardwebhooks';
import type { Receiver } from '../config/secrets.ts';
import { ANSWER_WITHIN_MS, type LifecycleEvent } from '../core/notify/events.ts';
import { slackMessage } from '../core/wording/slack.ts';
import { retryDelay } from './retry-after.ts';

/** Its text never holds the URL or the answer's body, as it goes into a history. */
export interface Refusal {
  problem: string;
  status?: number;
  retryAfterMs?: number | undefined;
}

/** One try at one event. Undefined when the receiver took it. */
export async function postEvent(
  { url, format, secret }: Receiver,
  event: LifecycleEvent,
  signal: AbortSignal,
): Promise<Refusal | undefined> {
  const body = JSON.stringify(format === 'slack' ? slackMessage(event) : event);
  const now = new Date();
  const signature = secret && {
    'webhook-id': event.id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': new Webhook(secret).sign(event.id, now, body),
  };
  const timeout = AbortSignal.timeout(ANSWER_WITHIN_MS);
  try {
    const reply = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'user-agent': 'agent-control', ...signature },
      body,
      redirect: 'manual',
      signal: AbortSignal.any([signal, timeout]),
    });
    reply.body?.cancel().catch(() => {});
    if (reply.ok) return undefined;
    const retryAfterMs = retryDelay(null, reply.headers.get('retry-after')) || undefined;
    return { problem: `answered ${reply.status}`, status: reply.status, retryAfterMs };
  } catch (error) {
    if (timeout.aborted) return { problem: `did not answer within ${ANSWER_WITHIN_MS / 1000} s` };
    const code = (error as { cause?: { code?: string } }).cause?.code;
    return { problem: code ? `could not be reached (${code})` : 'could not be reached' };
  }
}
