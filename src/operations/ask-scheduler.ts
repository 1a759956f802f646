import { SCHEDULER_ID } from '../core/names.ts';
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
  return temporal.withAbortSignal(AbortSignal.timeout(ANSWERS_WITHIN_MS), ask).catch(() => undefined);
}
