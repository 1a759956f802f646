import { once } from 'es-toolkit';

const STEP_TIMEOUT_MS = 300_000;

/**
 * Declares tests that are the steps of one story. Each first runs the earlier steps that have not run yet, so any of
 * them can be picked with `-t`, and once one has failed the rest fail at once with its error.
 */
export function inOrder() {
  const steps = [];
  const timeout = () => steps.length * STEP_TIMEOUT_MS;
  function stepsSoFar() {
    const declared = [...steps];
    return async () => {
      for (const run of declared) await run();
    };
  }
  function step(title, body) {
    steps.push(once(async () => body()));
    test(title, stepsSoFar(), timeout());
  }
  /** For a `describe` whose tests begin where the steps above it end. */
  step.beforeAll = () => beforeAll(stepsSoFar(), timeout());
  return step;
}
