import { type ActivityOptions, proxyActivities } from '@temporalio/workflow';
import type { HostActivities, ShortActivities, VerifyActivities } from '../activities/index.ts';
import { hostQueue, VERIFY_QUEUE } from '../core/names.ts';
import { sessionHeartbeatTimeout, type Timing } from '../core/step.ts';

type Timeouts = Pick<Timing, 'heartbeatTimeout' | 'backoff'>;

/**
 * A few quick retries cover a brief failure or a killed worker. Past those the workflow takes over, because it can say
 * what is wrong and look at GitHub again before the next try. The heartbeat, not the overall limit, finds a dead worker.
 */
function options({ heartbeatTimeout, backoff }: Timeouts, summary: string): ActivityOptions {
  const retry = { maximumAttempts: 3, initialInterval: Math.min(backoff, 500) };
  return {
    heartbeatTimeout,
    retry,
    summary,
    startToCloseTimeout: '1h',
    cancellationType: 'WAIT_CANCELLATION_COMPLETED',
  };
}

export function onAnyWorker(timing: Timeouts, summary: string, overrides?: ActivityOptions): ShortActivities {
  return proxyActivities<ShortActivities>({ ...options(timing, summary), ...overrides });
}

/** For what the workflows ask of Temporal itself, which has no reason to fail for good. */
export function persistent(timing: Timeouts, summary: string): ShortActivities {
  return onAnyWorker(timing, summary, {
    retry: { initialInterval: 200, maximumInterval: '10s' },
    cancellationType: 'TRY_CANCEL',
  });
}

export function onVerifyQueue(timing: Timing, summary: string): VerifyActivities {
  return proxyActivities<VerifyActivities>({
    ...options(timing, summary),
    taskQueue: VERIFY_QUEUE,
    startToCloseTimeout: '30d',
  });
}

export function onHost(host: string, timing: Timing, what: string): HostActivities {
  return proxyActivities<HostActivities>({
    ...options(timing, `${what} on ${host}`),
    taskQueue: hostQueue(host),
    heartbeatTimeout: sessionHeartbeatTimeout(timing),
    startToCloseTimeout: '60d',
    scheduleToStartTimeout: timing.hostTimeout,
  });
}
