import type { QueryDefinition } from '@temporalio/common';
import { withTimeout } from 'es-toolkit';
import { withDeadline } from '../../adapters/temporal/signals.ts';
import { SCHEDULER_ID } from '../../core/names.ts';
import type { Context } from './operation.ts';

const ANSWERS_WITHIN_MS = 2500;

/** Undefined when it does not answer: a query needs a worker, and hangs while none runs. */
export function askScheduler<Answer, Input extends unknown[]>(
  { temporal }: Context,
  query: QueryDefinition<Answer, Input>,
  ...input: NoInfer<Input>
): Promise<Answer | undefined> {
  const ask = (): Promise<Answer> => temporal.workflow.getHandle(SCHEDULER_ID).query(query, ...input);
  // The client's own retries ignore abort signals, and pause for seconds.
  return withTimeout(() => withDeadline(temporal, ask), ANSWERS_WITHIN_MS).catch(() => undefined);
}
