import { type Client, ScheduleAlreadyRunning, type ScheduleOptions } from '@temporalio/client';
import { DISCOVERY_ID, POLLING_ID, TASK_QUEUE } from '../../core/names.ts';
import type { Timing } from '../../core/step.ts';
import { timingSignal } from '../../workflows/messages.ts';
import { withDeadline } from './signals.ts';

/** Starts the workflow that polls regularly, or gives it this timing. */
export async function ensurePolling(client: Client, timing: Timing): Promise<void> {
  const start = { workflowId: POLLING_ID, taskQueue: TASK_QUEUE, args: [timing] };
  await withDeadline(client, () =>
    client.workflow.signalWithStart('polling', { ...start, signal: timingSignal, signalArgs: [timing] }),
  );
}

/** Creates the Schedule or brings it up to date, and starts one poll now. It polls only when it is triggered. */
export async function ensureDiscovery(client: Client, timing: Timing): Promise<void> {
  const schedule = {
    spec: {},
    action: {
      type: 'startWorkflow',
      workflowType: 'discovery',
      workflowId: DISCOVERY_ID,
      taskQueue: TASK_QUEUE,
      args: [timing],
      workflowExecutionTimeout: '1h',
    },
    // A poll that waits for one slow repository must not hold back the next poll of the others.
    policies: { overlap: 'ALLOW_ALL', catchupWindow: '10s' },
  } satisfies Partial<ScheduleOptions>;
  try {
    await client.schedule.create({ scheduleId: DISCOVERY_ID, ...schedule });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await client.schedule.getHandle(DISCOVERY_ID).update(({ state }) => ({ ...schedule, state }));
  }
  // Not behind an earlier poll, which may have died with its worker.
  await client.schedule.getHandle(DISCOVERY_ID).trigger('ALLOW_ALL');
}

/** A burst of calls gives two polls, one after the other. */
export function pollNow(client: Client): Promise<void> {
  return withDeadline(client, () => client.schedule.getHandle(DISCOVERY_ID).trigger('BUFFER_ONE'));
}

export async function isDiscoveryPaused(client: Client): Promise<boolean> {
  const describing = withDeadline(client, () => client.schedule.getHandle(DISCOVERY_ID).describe());
  // Trouble with the Schedule is no reason to miss a poll.
  return describing.then(
    ({ state }) => state.paused,
    () => false,
  );
}
