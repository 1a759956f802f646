import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it stops throwing, and returns its result. At the deadline its last error is thrown. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  const start = Date.now();
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() - start > timeoutMs) throw error;
    }
    // A failed `expect` is costly, so a long wait asks less often.
    await sleep(Math.min(20 + (Date.now() - start) / 10, 200));
  }
}
