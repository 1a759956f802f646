import type { Context } from '@temporalio/activity';
import { clamp } from 'es-toolkit';
import type { Ports } from './ports.ts';

const BEATS_PER_TIMEOUT = 4;

export function shortestHeartbeatInterval(timeoutMs: number): number {
  return Math.min(1000, timeoutMs / BEATS_PER_TIMEOUT);
}

/**
 * Tells Temporal that an attempt is alive. A cancel arrives with the reply, so a young attempt beats often. Each beat
 * is work for the server, and is billed by Temporal Cloud, so an old one beats only as often as its timeout needs.
 */
export class Heartbeat {
  readonly #context: Context;
  readonly #timeoutMs: number;
  readonly #lapsed = new AbortController();
  readonly #startedAt = Date.now();
  #beatAt = this.#startedAt;
  #timer: NodeJS.Timeout;

  constructor(context: Context, timeoutMs: number) {
    this.#context = context;
    this.#timeoutMs = timeoutMs;
    this.#timer = this.#scheduleNext();
  }

  get lapsed(): AbortSignal {
    return this.#lapsed.signal;
  }

  /** A worker that was frozen past the timeout learns from Temporal too late that it was replaced. */
  noticeLapse(): void {
    if (Date.now() - this.#beatAt > this.#timeoutMs)
      this.#lapsed.abort(new Error('The worker was held up past its heartbeat timeout.'));
  }

  beat(): void {
    this.stop();
    this.noticeLapse();
    this.#beatAt = Date.now();
    this.#context.heartbeat();
    this.#timer = this.#scheduleNext();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #scheduleNext(): NodeJS.Timeout {
    const [shortest, longest] = [shortestHeartbeatInterval(this.#timeoutMs), this.#timeoutMs / BEATS_PER_TIMEOUT];
    return setTimeout(() => this.beat(), clamp((Date.now() - this.#startedAt) / 2, shortest, longest));
  }
}

/** A session's workflow asks for this with a cancel, which the next regular beat would bring seconds later. */
export async function heartbeatNow({ attempts }: Ports<'attempts'>): Promise<void> {
  attempts.beatNow();
}
