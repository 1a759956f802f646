import { createHmac, randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Observer, Webhook } from './observations.ts';

export interface WebhookTarget {
  url: string;
  secret: string;
  encoding?: 'json' | 'form';
}

export type WebhookFault = 'lose' | 'double' | { delayMs: number };
export type WebhookHook = (webhook: Webhook) => WebhookFault | undefined;

export interface Delivery extends Webhook {
  /** The receiver's answer; `failed` if it gave none in time, `lost` if a fault kept it from being sent. */
  status: number | 'failed' | 'lost';
}

const DEADLINE_MS = 10_000;

/** Signs and sends webhooks as GitHub does: in parallel, once, and with no retry. */
export class Webhooks {
  target: WebhookTarget | undefined;
  readonly deliveries: Delivery[] = [];
  readonly hooks = new Set<WebhookHook>();
  readonly #observe: Observer | undefined;
  readonly #inFlight = new Set<Promise<void>>();
  readonly #closing = new AbortController();
  #held: Webhook[] | undefined;

  constructor(observe: Observer | undefined) {
    this.#observe = observe;
  }

  send(event: string, fields: Record<string, unknown>): void {
    const payload = JSON.parse(JSON.stringify(fields));
    const webhook: Webhook = { kind: 'webhook', id: randomUUID(), event, action: payload.action, payload };
    this.#observe?.(webhook);
    if (!this.target) return;
    const fault = [...this.hooks].map((hook) => hook(webhook)).find(Boolean);
    if (fault === 'lose') {
      this.deliveries.push({ ...webhook, status: 'lost' });
    } else if (this.#held) {
      this.#held.push(...(fault === 'double' ? [webhook, webhook] : [webhook]));
    } else {
      this.deliver(webhook, typeof fault === 'object' ? fault.delayMs : 0);
      if (fault === 'double') this.deliver(webhook);
    }
  }

  /** Keeps webhooks back. The function returned sends them one by one, newest first. */
  hold(): () => Promise<void> {
    const held = this.#held ?? [];
    this.#held = held;
    return async () => {
      this.#held = undefined;
      for (const webhook of held.splice(0).reverse()) await this.deliver(webhook);
    };
  }

  deliver(webhook: Webhook, delayMs = 0): Promise<void> {
    const sending = this.#post(webhook, delayMs)
      .catch(() => 'failed' as const)
      .then((status) => {
        this.deliveries.push({ ...webhook, status });
        this.#inFlight.delete(sending);
      });
    this.#inFlight.add(sending);
    return sending;
  }

  async #post({ id, event, payload }: Webhook, delayMs: number): Promise<number | 'lost'> {
    if (delayMs > 0) await delay(delayMs, undefined, { signal: AbortSignal.any([this.#closing.signal]) });
    if (!this.target) return 'lost';
    const { url, secret, encoding } = this.target;
    const json = JSON.stringify(payload);
    const body = encoding === 'form' ? new URLSearchParams({ payload: json }).toString() : json;
    const response = await fetch(url, {
      method: 'POST',
      body,
      redirect: 'manual',
      signal: AbortSignal.any([this.#closing.signal, AbortSignal.timeout(DEADLINE_MS)]),
      headers: {
        'content-type': encoding === 'form' ? 'application/x-www-form-urlencoded' : 'application/json',
        'user-agent': 'GitHub-Hookshot/local',
        'x-github-event': event,
        'x-github-delivery': id,
        'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
        // A kept connection to a receiver that has since restarted would lose the next webhook.
        connection: 'close',
      },
    });
    await response.body?.cancel();
    return response.status;
  }

  /** Resolves once every webhook in flight has been answered or has failed. */
  async settled(): Promise<void> {
    while (this.#inFlight.size > 0) await Promise.all(this.#inFlight);
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.settled();
  }
}
