import type { Client } from '@temporalio/client';
import { type Priority, type SignalDefinition, type Workflow, WorkflowNotFoundError } from '@temporalio/common';
import type { Config } from '../../config/control-schema.ts';
import { type IssueRef, issueId, issueName, SCHEDULER_ID, TASK_QUEUE } from '../../core/names.ts';
import type { QueueSettings } from '../../core/queue/state.ts';
import type { IssueInput, Timing } from '../../core/step.ts';
import { wakeSignal } from '../../workflows/messages.ts';

/** GitHub gives a webhook ten seconds. */
const DEADLINE_MS = 5000;

export function withDeadline<Result>(client: Client, call: () => Promise<Result>): Promise<Result> {
  return client.withDeadline(Date.now() + DEADLINE_MS, call);
}

/** Tells an Issue's workflow to read GitHub again. The cause is a few words for whoever reads its history. */
export function wakeIssue(client: Client, issue: IssueRef, timing: Timing, cause: string): Promise<void> {
  return signalIssue(client, issue, timing, wakeSignal, cause);
}

/** Starts the workflow if need be. Resolves once Temporal has stored the signal, for which no worker need run. */
export async function signalIssue<Input extends unknown[]>(
  client: Client,
  issue: IssueRef,
  timing: Timing,
  signal: SignalDefinition<Input>,
  ...signalArgs: NoInfer<Input>
): Promise<void> {
  const input: IssueInput = { issue, timing };
  await withDeadline(client, () =>
    client.workflow.signalWithStart<Workflow, unknown[]>('issue', {
      workflowId: issueId(issue),
      taskQueue: TASK_QUEUE,
      args: [input],
      signal: signal.name,
      signalArgs,
      staticSummary: issueName(issue),
      // Repositories share a backlog fairly. Its activities and sessions inherit the key.
      priority: { fairnessKey: String(issue.repoId) },
      searchAttributes: { Repo: [issue.repo], Issue: [issueName(issue)] },
    }),
  );
}

export function queueSettingsOf({ limits, recovery }: Config): QueueSettings {
  return {
    limits,
    heartbeatTimeout: recovery.heartbeat_timeout,
    hostTimeout: recovery.host_timeout,
    backoff: recovery.backoff,
  };
}

export function schedulerStart(settings: QueueSettings): {
  workflowId: string;
  taskQueue: string;
  args: unknown[];
  priority: Priority;
} {
  // Ahead of the Issues' own tasks, of which a flood of labels makes thousands.
  return { workflowId: SCHEDULER_ID, taskQueue: TASK_QUEUE, args: [{ settings }], priority: { priorityKey: 1 } };
}

export async function signalScheduler<Input extends unknown[]>(
  client: Client,
  settings: QueueSettings,
  signal: SignalDefinition<Input>,
  ...signalArgs: NoInfer<Input>
): Promise<void> {
  await withDeadline(client, () =>
    client.workflow.signalWithStart<Workflow, unknown[]>('scheduler', {
      ...schedulerStart(settings),
      signal: signal.name,
      signalArgs,
    }),
  );
}

export async function runningWorkflows(client: Client, condition: string): Promise<string[]> {
  const ids: string[] = [];
  const query = `ExecutionStatus = 'Running' AND ${condition}`;
  for await (const { workflowId } of client.workflow.list({ query, pageSize: 1000 })) ids.push(workflowId);
  return ids;
}

/** The id of the workflow's run. Undefined when it is not running. */
export async function currentRun(client: Client, workflowId: string): Promise<string | undefined> {
  try {
    const { runId, status } = await withDeadline(client, () => client.workflow.getHandle(workflowId).describe());
    return status.name === 'RUNNING' || status.name === 'CONTINUED_AS_NEW' ? runId : undefined;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}
