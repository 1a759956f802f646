import { addAbortListener } from 'node:events';
import { WithStartWorkflowOperation } from '@temporalio/client';
import { queueSettingsOf, schedulerStart } from '../adapters/temporal/signals.ts';
import type { Admission, Enqueue } from '../core/queue/state.ts';
import { enqueueUpdate } from '../workflows/messages.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

type EnqueuePorts = Ports<'config' | 'temporal'>;

interface Batch {
  entries: { job: Job; request: Enqueue }[];
  answers: Promise<Admission[]>;
}

/**
 * Joins the queue by an Update, as a scheduler flooded with signals can never continue-as-new. A worker has one Update
 * in flight, with all the requests that came during the last. Temporal allows a workflow ten, and with more than that
 * a busy scheduler loses task after task.
 */
export function createEnqueue(): (ports: EnqueuePorts, job: Job, request: Enqueue) => Promise<Admission> {
  let inFlight: Promise<unknown> = Promise.resolve();
  let next: Batch | undefined;

  function openBatch(ports: EnqueuePorts): Batch {
    const entries: Batch['entries'] = [];
    const answers = inFlight.then(() => {
      next = undefined;
      return send(ports, entries);
    });
    inFlight = Promise.allSettled([answers]);
    return { entries, answers };
  }

  return async (ports, job, request) => {
    next ??= openBatch(ports);
    const index = next.entries.push({ job, request }) - 1;
    const admission = (await next.answers)[index];
    if (!admission) throw new Error('The scheduler left a request unanswered.');
    return admission;
  };
}

/** A cancelled job fails its whole batch, and Temporal tries the others again. */
async function send({ temporal, config }: EnqueuePorts, entries: Batch['entries']): Promise<Admission[]> {
  for (const { job } of entries) job.signal.throwIfAborted();
  // Not AbortSignal.any: the client never removes its listener, and Node keeps a combined signal that has one for good.
  const cancelled = new AbortController();
  const listeners = new DisposableStack();
  for (const { job } of entries) listeners.use(addAbortListener(job.signal, () => cancelled.abort()));
  const startWorkflowOperation = new WithStartWorkflowOperation('scheduler', {
    ...schedulerStart(queueSettingsOf(config)),
    workflowIdConflictPolicy: 'USE_EXISTING',
  });
  const update = (): Promise<Admission[]> =>
    temporal.workflow.executeUpdateWithStart(enqueueUpdate, {
      args: [entries.map(({ request }) => request)],
      startWorkflowOperation,
    });
  return temporal.withAbortSignal(cancelled.signal, update).finally(() => listeners.dispose());
}
