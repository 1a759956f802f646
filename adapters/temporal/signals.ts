import type { Client } from '@temporalio/client';
import type { Priority } from '@temporalio/common';
import type { Config } from '../../config/control-schema.ts';
import { ISSUE_SIGNALS } from '../../core/messages.ts';
import { type IssueRef, issueId, issueName, SCHEDULER_ID, TASK_QUEUE } from '../../core/names.ts';
import type { QueueSettings } from '../../core/queue/state.ts';
import type { IssueInput, Timing } from '../../core/workflow-inputs.ts';

/** GitHub gives a webhook ten seconds. */
const DEADLINE_MS = 5000;

export function withDeadline<Result>(client: Client, call: () => Promise<Result>): Promise<Result> {
  return client.withDeadline(Date.now() + DEADLINE_MS, call);
}

/** Tells an Issue's workflow to look at GitHub again, starting it if need be. Resolves once Temporal has stored that. */
export function hintIssue(client: Client, issue: IssueRef, timing: Timing): Promise<void> {
  return signalIssue(client, issue, timing, ISSUE_SIGNALS.wake);
}

export async function signalIssue(
  client: Client,
  issue: IssueRef,
  timing: Timing,
  signal: string,
  ...signalArgs: unknown[]
): Promise<void> {
  const input: IssueInput = { issue, timing };
  await withDeadline(client, () =>
    client.workflow.signalWithStart('issue', {
      workflowId: issueId(issue),
      taskQueue: TASK_QUEUE,
      args: [input],
      signal,
      signalArgs,
      staticSummary: issueName(issue),
      // Repositories take turns in a backlog. Its activities and sessions inherit the key.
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

export async function signalScheduler(
  client: Client,
  settings: QueueSettings,
  signal: string,
  input: unknown,
): Promise<void> {
  await withDeadline(client, () =>
    client.workflow.signalWithStart('scheduler', { ...schedulerStart(settings), signal, signalArgs: [input] }),
  );
}

export async function runningWorkflows(client: Client, condition: string): Promise<string[]> {
  const ids: string[] = [];
  const query = `ExecutionStatus = 'Running' AND ${condition}`;
  for await (const { workflowId } of client.workflow.list({ query, pageSize: 1000 })) ids.push(workflowId);
  return ids;
}
