import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';

export const TICK_MS = 400;

/** Calls `tick` again and again, never two at once. The function returned stops that, and waits for the last call. */
export function repeat(
  everyMs: number,
  tick: () => Promise<void>,
  onError: (message: string) => void,
): () => Promise<void> {
  const stopping = new AbortController();
  const running = (async () => {
    while (await sleep(everyMs, true, { signal: stopping.signal }).catch(() => false)) {
      await tick().catch((error: unknown) => onError(messageOf(error)));
    }
  })();
  return () => {
    stopping.abort();
    return running;
  };
}
