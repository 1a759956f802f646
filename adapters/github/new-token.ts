import { clamp, delay } from 'es-toolkit';
import { hasStatus } from './errors.ts';

/** GitHub may not know a new token of an App for this long. */
export const NEW_TOKEN_MS = 5000;
const FIRST_PAUSE_MS = 250;

/** Repeats a call that gets 401 while its token may be too new. Another token would only be newer. */
export async function retryWhileNew<Value>(
  { newUntil }: { newUntil: number },
  call: () => Promise<Value>,
  signal?: AbortSignal,
): Promise<Value> {
  for (let pause = FIRST_PAUSE_MS; ; pause *= 2) {
    const isNew = Date.now() < newUntil;
    try {
      return await call();
    } catch (error) {
      if (!isNew || !hasStatus(error, 401)) throw error;
    }
    await delay(clamp(newUntil - Date.now(), 0, pause), { signal });
  }
}
