import { isCancellation, log, proxyActivities } from '@temporalio/workflow';
import type { ReceiverActivities } from '../activities/deliver.ts';
import { receiverQueue } from '../core/names.ts';
import { ANSWER_WITHIN_MS, type Notice, RETRY_WINDOW_MS } from '../core/notify/events.ts';

const LONGEST_PAUSE_MS = 10 * 60_000;

/** Delivers one event to one receiver. The tries run on that receiver's own task queue, so they delay nothing else. */
export async function notification(notice: Notice, firstPauseMs: number): Promise<void> {
  const { deliver } = proxyActivities<ReceiverActivities>({
    taskQueue: receiverQueue(notice.receiver),
    summary: `Post to ${notice.receiver}`,
    startToCloseTimeout: ANSWER_WITHIN_MS * 1.5,
    scheduleToCloseTimeout: RETRY_WINDOW_MS,
    retry: { initialInterval: Math.min(firstPauseMs, LONGEST_PAUSE_MS), maximumInterval: LONGEST_PAUSE_MS },
  });
  try {
    await deliver(notice);
  } catch (error) {
    if (!isCancellation(error)) log.warn(`Gave up telling ${notice.receiver} of ${notice.event.id}.`);
    throw error;
  }
}
