import { WorkflowNotFoundError } from '@temporalio/client';
import { chunk } from 'es-toolkit';
import { documents } from '../adapters/store/document-kinds.ts';
import { readDocument, updateDocument } from '../adapters/store/documents.ts';
import { currentRun } from '../adapters/temporal/signals.ts';
import { parseIssueId } from '../core/names.ts';
import type { OperatorPauses } from '../core/queue/state.ts';
import { resyncSignal } from '../workflows/messages.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

const AT_ONCE = 20;
const RESYNC_PAGE = 100;

/** Returns the ids of the workflows that are no longer running. */
export async function findEnded({ temporal }: Ports<'temporal'>, _job: Job, workflowIds: string[]): Promise<string[]> {
  const ended: string[] = [];
  await forEach(workflowIds, async (id) => {
    if (!(await currentRun(temporal, id))) ended.push(id);
  });
  return ended;
}

/** Asks one page of the Issues and sessions that are older than the scheduler to report their state to it. */
export async function requestResync(
  { temporal }: Ports<'temporal'>,
  _job: Job,
  { before, page }: { before: number; page?: string },
): Promise<{ sessions: number; next: string }> {
  const older = `StartTime <= '${new Date(before).toISOString()}'`;
  const { executions, nextPageToken } = await temporal.workflowService.listWorkflowExecutions({
    namespace: temporal.options.namespace,
    query: `ExecutionStatus = 'Running' AND WorkflowType IN ('session', 'issue') AND ${older}`,
    pageSize: RESYNC_PAGE,
    nextPageToken: Buffer.from(page ?? '', 'base64'),
  });
  const ids = executions.flatMap(({ execution }) => execution?.workflowId ?? []);
  await forEach(ids, (id) => unlessEnded(temporal.workflow.getHandle(id).signal(resyncSignal)));
  return {
    sessions: ids.filter((id) => !parseIssueId(id)).length,
    next: Buffer.from(nextPageToken).toString('base64'),
  };
}

export async function readPauses({ store }: Ports<'store'>): Promise<OperatorPauses> {
  return (await readDocument(store, documents.pauses)) ?? { paused: false, pausedRepos: [] };
}

export async function writePauses({ store }: Ports<'store'>, job: Job, pauses: OperatorPauses): Promise<void> {
  await updateDocument(store, documents.pauses, () => {
    job.assertCurrent();
    return pauses;
  });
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
