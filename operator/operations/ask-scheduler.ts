import { withTimeout } from 'es-toolkit';
import { withDeadline } from '../../adapters/temporal/signals.ts';
import { SCHEDULER_ID } from '../../core/names.ts';
import type { Context } from './operation.ts';

const ANSWERS_WITHIN_MS = 2500;

/** Undefined when it does not answer: a query needs a worker, and hangs while none runs. */
export function askScheduler<Answer>(
  { temporal }: Context,
  query: string,
  ...input: unknown[]
): Promise<Answer | undefined> {
  const ask = (): Promise<Answer> =>
    temporal.workflow.getHandle(SCHEDULER_ID).query<Answer, unknown[]>(query, ...input);
  // The client's own retries heed no abort signal, and pause for seconds.
  return withTimeout(() => withDeadline(temporal, ask), ANSWERS_WITHIN_MS).catch(() => undefined);
}
