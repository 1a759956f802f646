import { once } from 'es-toolkit';

const STEP_TIMEOUT_MS = 300_000;

/**
 * Declares tests that are the steps of one story. Each first runs the earlier steps that have not run yet, so any of
 * them can be picked with `-t`, and once one has failed the rest fail at once with its error.
 */
export function inOrder() {
  const steps = [];
  return (title, body) => {
    const upToThis = steps.push(once(async () => body()));
    test(
      title,
      async () => {
        for (const step of steps.slice(0, upToThis)) await step();
      },
      upToThis * STEP_TIMEOUT_MS,
    );
  };
}
