import { WithStartWorkflowOperation, WorkflowNotFoundError } from '@temporalio/client';
import { chunk } from 'es-toolkit';
import { runningWorkflows, schedulerStart } from '../adapters/temporal/signals.ts';
import { ENQUEUE_UPDATE, ROLL_CALL_SIGNAL } from '../core/messages.ts';
import { parseIssueId } from '../core/names.ts';
import type { Admission, Enqueue } from '../core/queue/state.ts';
import type { Job } from './job.ts';
import { queueSettingsOf, type Services } from './services.ts';

const AT_ONCE = 20;

/** An Update, not a signal: a scheduler flooded with signals can never continue-as-new. */
export function enqueue({ temporal, config }: Services, job: Job, request: Enqueue): Promise<Admission> {
  const startWorkflowOperation = new WithStartWorkflowOperation('scheduler', {
    ...schedulerStart(queueSettingsOf(config)),
    workflowIdConflictPolicy: 'USE_EXISTING',
  });
  return temporal.withAbortSignal(job.signal, () =>
    temporal.workflow.executeUpdateWithStart<() => Promise<void>, Admission, [Enqueue]>(ENQUEUE_UPDATE, {
      args: [request],
      startWorkflowOperation,
    }),
  );
}

/** Those of the workflows that are no longer running. */
export async function findEnded({ temporal }: Services, _job: Job, workflowIds: string[]): Promise<string[]> {
  const ended: string[] = [];
  await forEach(workflowIds, async (id) => {
    const description = await unlessEnded(temporal.workflow.getHandle(id).describe());
    if (description?.status.name !== 'RUNNING') ended.push(id);
  });
  return ended;
}

/** Asks every Issue and session to tell a new scheduler where it stands. Returns the number of sessions. */
export async function callRoll({ temporal }: Services, job: Job): Promise<number> {
  const ids = await runningWorkflows(temporal, "WorkflowType IN ('session', 'issue')");
  await forEach(ids, async (id) => {
    job.signal.throwIfAborted();
    await unlessEnded(temporal.workflow.getHandle(id).signal(ROLL_CALL_SIGNAL));
  });
  return ids.filter((id) => !parseIssueId(id)).length;
}

async function forEach(ids: string[], act: (id: string) => Promise<void>): Promise<void> {
  for (const some of chunk(ids, AT_ONCE)) await Promise.all(some.map(act));
}

function unlessEnded<Result>(call: Promise<Result>): Promise<Result | undefined> {
  return call.catch((error: unknown) => {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  });
}
