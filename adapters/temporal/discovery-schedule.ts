import { type Client, ScheduleAlreadyRunning, type ScheduleOptions } from '@temporalio/client';
import { DISCOVERY_ID, TASK_QUEUE } from '../../core/names.ts';
import type { Timing } from '../../core/step.ts';
import { withDeadline } from './signals.ts';

const SECOND_MS = 1000;

/** Creates the Schedule or brings it up to date, and starts one poll now. */
export async function ensureDiscovery(client: Client, timing: Timing): Promise<void> {
  const schedule = {
    // Temporal counts intervals in whole seconds.
    spec: { intervals: [{ every: Math.ceil(timing.poll / SECOND_MS) * SECOND_MS }] },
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
