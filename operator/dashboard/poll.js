import { messageOf } from './api.js';

/**
 * Runs `load` again and again, one call at a time, while the tab is visible.
 * @param {object} options
 * @param {number} options.everyMs
 * @param {boolean} [options.whileHidden] while it is hidden instead
 * @param {AbortSignal} options.signal ends it
 * @param {() => Promise<void>} options.load
 * @param {(problem: string) => void} [options.onProblem]
 * @returns {() => void} cuts the wait short
 */
export function poll({ everyMs, whileHidden = false, signal, load, onProblem }) {
  let isDue = false;
  let wake = () => {};
  const now = () => {
    isDue = true;
    wake();
  };
  document.addEventListener('visibilitychange', now, { signal });

  async function loop() {
    while (!signal.aborted) {
      isDue = false;
      if (document.hidden === whileHidden)
        await load().catch((error) => signal.aborted || onProblem?.(messageOf(error)));
      if (isDue) continue;
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(resolve, everyMs);
      });
    }
  }
  queueMicrotask(loop);
  return now;
}
