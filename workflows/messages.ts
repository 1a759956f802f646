// Every signal, query and Update. Operators' scripts and running workflows depend on the names and payloads.
// Temporal checks no input, so the handlers do.

import { defineQuery, defineSignal, defineUpdate } from '@temporalio/workflow';
import type { IssueStatus, SentCommand } from '../core/messages.ts';
import type {
  Admission,
  Enqueue,
  Grant,
  HostReport,
  QueueSettings,
  Release,
  RepoNames,
  Underway,
} from '../core/queue/state.ts';
import type { QueuePosition, QueueStatus } from '../core/queue/view.ts';
import type { Timing } from '../core/step.ts';

/** An action that can be refused, in both forms: the Update answers, and the signal suits tctl and needs no worker. */
function defineAction<Input extends unknown[]>(name: string) {
  return { signal: defineSignal<Input>(name), update: defineUpdate<string, Input>(name) };
}
export type Action<Input extends unknown[]> = ReturnType<typeof defineAction<Input>>;

// An Issue's workflow. Its graph's workflow also takes `wake` and `session-waiting`.

/** The cause, such as "webhook issues.labeled", is only for whoever reads the history. */
export const wakeSignal = defineSignal<[cause?: string]>('wake');
export const stopAction = defineAction<[only?: { node: string }]>('stop');
export const retryAction = defineAction<[]>('retry');
export const tellAction = defineAction<[message: string | { node: string; text: string }]>('tell');
/** From the API: one of those three or another of its commands, with who asked for it. */
export const commandSignal = defineSignal<[command: SentCommand]>('order');
/** From a session: why it waits, or null once it runs. */
export const sessionWaitingSignal = defineSignal<[reason: string | null, session?: number]>('session-waiting');
export const issueStatusQuery = defineQuery<IssueStatus>('status');

// A session's workflow.

export const grantSignal = defineSignal<[Grant]>('grant');
export const handOverSignal = defineSignal('hand-over');
/** From the scheduler, to Issues too: say again which slot you hold or wait for, and whether you are under way. */
export const resyncSignal = defineSignal('roll-call');
export const sessionStatusQuery = defineQuery<{ session: number; host: string | null }>('status');

// The scheduler.

export const pauseAction = defineAction<[repo?: string | undefined]>('pause');
export const resumeAction = defineAction<[repo?: string | undefined]>('resume');
export const drainAction = defineAction<[host: string]>('drain');
export const configureAction = defineAction<[QueueSettings]>('configure');
export const enqueueUpdate = defineUpdate<Admission[], [Enqueue[]]>('enqueue');
export const hostSignal = defineSignal<[HostReport]>('host');
/** The capacity of each host that has a lease in the store. */
export const hostsSignal = defineSignal<[Record<string, number>]>('hosts');
export const releaseSignal = defineSignal<[Release]>('release');
export const underwaySignal = defineSignal<[Underway]>('underway');
export const repositorySignal = defineSignal<[RepoNames]>('repository');
export const recoveredSignal = defineSignal<[{ scope: string; nonce: string }]>('recovered');
export const queueStatusQuery = defineQuery<QueueStatus & { note?: string | undefined }>('status');
export const positionQuery = defineQuery<QueuePosition | null, [workflowId: string]>('place');
export const positionsQuery = defineQuery<QueuePosition[], [workflowIds: string[]]>('places');

// The workflow that polls.
export const timingSignal = defineSignal<[Timing]>('timing');
