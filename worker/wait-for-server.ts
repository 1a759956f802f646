import { retry, throttle } from 'es-toolkit';
import { backoff } from '../core/backoff.ts';
import { messageOf, ServerDownError } from '../core/errors.ts';

const PAUSE_MS = { first: 250, longest: 5000 };
const REMIND_EVERY_MS = 30_000;

export type WaitForServer = <Connected>(name: string, connect: () => Promise<Connected>) => Promise<Connected>;

/** Connects as soon as the server answers. Any other failure is thrown, and so is the signal's reason. */
export function serverWaiter(warn: (message: string) => void, signal = new AbortController().signal): WaitForServer {
  return (name, connect) => {
    const remind = throttle(warn, REMIND_EVERY_MS, { edges: ['leading'] });
    const connecting = retry(connect, {
      signal,
      delay: (retries) => Math.min(backoff(PAUSE_MS.first, retries + 1), PAUSE_MS.longest),
      shouldRetry(error) {
        if (error instanceof ServerDownError) remind(`Waiting for ${name}. ${messageOf(error)}`);
        return error instanceof ServerDownError;
      },
    });
    // A server that is silent can hold one try for a minute.
    return new Promise((resolve, reject) => {
      connecting.then(resolve, reject);
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason), { once: true });
    });
  };
}
