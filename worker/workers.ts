import {
  DefaultLogger,
  type LogEntry,
  Runtime,
  Worker,
  type WorkerOptions,
  type WorkerTuner,
} from '@temporalio/worker';
import { clamp } from 'es-toolkit';
import type { Logger } from 'pino';
import { cleanUp } from '../activities/cleanup.ts';
import { receiverActivities } from '../activities/deliver.ts';
import { shortestHeartbeatInterval } from '../activities/heartbeat.ts';
import { type AllPorts, createActivities, HOST_STEPS, SHORT_STEPS, VERIFY_STEPS } from '../activities/index.ts';
import { watchOutages } from '../activities/outage-watch.ts';
import { repeat } from '../activities/repeat.ts';
import { Slots } from '../activities/slots.ts';
import { connectWorker } from '../adapters/temporal/connect-worker.ts';
import type { TemporalTarget } from '../adapters/temporal/target.ts';
import type { Receiver } from '../config/secrets.ts';
import { messageOf } from '../core/errors.ts';
import { hostQueue, receiverQueue, TASK_QUEUE, VERIFY_QUEUE } from '../core/names.ts';
import { capacityOf, createAnnouncer } from './announcer.ts';
import type { WaitForServer } from './wait-for-server.ts';
import { workflowBundle } from './workflow-bundle.ts';

const CLEANUP_MS = { least: 1000, most: 10 * 60_000 };
const REPORTS_PER_HOST_TIMEOUT = 4;
const POSTS_PER_RECEIVER = 4;
const SHORT_STEPS_AT_ONCE = 24;
/**
 * They share one thread, and each has 10 s from when it is taken. With many at once, the replays after a restart on a
 * busy host all run out of time together, and start again without end.
 */
const WORKFLOW_TASKS_AT_ONCE = 4;
/** A verification starts with a fetch, which takes seconds even when all is well. */
const LEND_SLOT_AFTER_MS = { short: 1000, verify: 5000 };

export interface Workers {
  /** Settles only if a worker dies by itself. */
  failure: Promise<never>;
  /** Brings the slots, the scheduler and the polls in line with the current settings. */
  configure(): Promise<void>;
  /** Checkpoints the running sessions and releases them to other hosts. */
  stop(): Promise<void>;
}

/** Starts this host's three Temporal workers, one more for each receiver, and its background loops. */
export async function startWorkers(
  current: () => AllPorts,
  receivers: Record<string, Receiver>,
  target: TemporalTarget,
  waitFor: WaitForServer,
): Promise<Workers> {
  const ports = current();
  const { host, attempts, log } = ports;
  const { recovery } = ports.config;
  const capacity = capacityOf(ports.config);
  Runtime.install({
    logger: temporalLog(log),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
  const [connection, bundle] = await Promise.all([
    waitFor('Temporal', () => connectWorker(target)),
    workflowBundle(),
    attempts.failLeftOver(ports.temporal),
  ]);

  const create = (options: WorkerOptions): Promise<Worker> =>
    Worker.create({
      connection,
      namespace: target.namespace,
      identity: `${host.name}:${process.pid}`,
      // A cancel arrives with the reply to a heartbeat.
      maxHeartbeatThrottleInterval: shortestHeartbeatInterval(recovery.heartbeat_timeout),
      ...options,
    });
  const shortSlots = new Slots(SHORT_STEPS_AT_ONCE, LEND_SLOT_AFTER_MS.short);
  const verifySlots = new Slots(capacity, LEND_SLOT_AFTER_MS.verify);
  const hostSlots = new Slots(attemptsAtOnce(capacity), Number.POSITIVE_INFINITY);
  const workers = await Promise.all([
    create({
      taskQueue: TASK_QUEUE,
      workflowBundle: bundle,
      activities: createActivities(SHORT_STEPS, current, { slots: shortSlots }),
      maxCachedWorkflows: 200,
      // A scheduler that cannot be replayed would hold up every Issue for good. One that fails is rebuilt.
      workflowFailureErrorTypes: { '*': [], scheduler: ['NondeterminismError'] },
      tuner: tunerWith(shortSlots),
      // How long a workflow waits for a killed worker before another may take it.
      stickyQueueScheduleToStartTimeout: '2s',
      shutdownGraceTime: '5s',
    }),
    create({
      taskQueue: VERIFY_QUEUE,
      activities: createActivities(VERIFY_STEPS, current, { slots: verifySlots }),
      tuner: tunerWith(verifySlots),
    }),
    create({
      taskQueue: hostQueue(host.name),
      activities: createActivities(HOST_STEPS, current, { attempts }),
      tuner: tunerWith(hostSlots),
    }),
    ...Object.entries(receivers).map(([name, receiver]) =>
      create({
        taskQueue: receiverQueue(name),
        activities: receiverActivities(ports, receiver),
        maxConcurrentActivityTaskExecutions: POSTS_PER_RECEIVER,
        maxTaskQueueActivitiesPerSecond: receiver.perMinute / 60,
      }),
    ),
  ]);

  const warn = (message: string): void => log.warn(message);
  const announce = createAnnouncer(current, warn);
  await announce('started');

  const running = workers.map((worker) => worker.run());
  const stopReporting = repeat(recovery.host_timeout / REPORTS_PER_HOST_TIMEOUT, () => announce('alive'), warn);
  const stopCleanup = startCleanup(current, warn);
  const stopWatching = watchOutages(ports);

  return {
    failure: Promise.all(running).then(() => new Promise<never>(() => {})),
    configure() {
      const slots = capacityOf(current().config);
      verifySlots.resize(slots);
      hostSlots.resize(attemptsAtOnce(slots));
      return announce('alive');
    },
    async stop() {
      const cleaned = stopCleanup();
      await stopReporting();
      await announce('leaving').catch((error: unknown) => warn(messageOf(error)));
      // The workflows go last, so that they can queue the sessions again.
      workers.slice(1).forEach(shutDown);
      await Promise.allSettled(running.slice(1));
      workers.forEach(shutDown);
      await Promise.allSettled([...running, cleaned, stopWatching()]);
      await connection.close();
    },
  };
}

/** The scheduler keeps to the capacity. The spare room is for attempts that are still winding down. */
function attemptsAtOnce(capacity: number): number {
  return capacity * 2 + 2;
}

/** A tuner must name every kind of slot. Control uses neither of the last two. */
function tunerWith(activities: Slots): WorkerTuner {
  return {
    activityTaskSlotSupplier: activities,
    workflowTaskSlotSupplier: { type: 'fixed-size', numSlots: WORKFLOW_TASKS_AT_ONCE },
    localActivityTaskSlotSupplier: { type: 'fixed-size', numSlots: 100 },
    nexusTaskSlotSupplier: { type: 'fixed-size', numSlots: 100 },
  };
}

/** Once now, for what a crash left behind, and then regularly. */
function startCleanup(current: () => AllPorts, warn: (message: string) => void): () => Promise<unknown> {
  const { workspaces, files } = current().config.retention;
  const stopping = new AbortController();
  const clean = (): Promise<void> => cleanUp(current(), stopping.signal);
  const first = clean().catch((error: unknown) => warn(messageOf(error)));
  const every = clamp(Math.min(workspaces, files), CLEANUP_MS.least, CLEANUP_MS.most);
  const stop = repeat(every, () => first.then(clean), warn);
  return () => {
    stopping.abort();
    return Promise.all([first, stop()]);
  };
}

function shutDown(worker: Worker): void {
  if (worker.getState() === 'RUNNING') worker.shutdown();
}

/** Activities log their own failures, so only workflows' messages and the SDK's errors are passed on. */
function temporalLog(log: Logger): DefaultLogger {
  return new DefaultLogger('INFO', ({ level, message, meta = {} }: LogEntry) => {
    const details = { workflowId: meta.workflowId, error: meta.error && messageOf(meta.error) };
    if (meta.sdkComponent === 'workflow') log[level === 'INFO' ? 'info' : 'warn'](details, message);
    else if (level === 'ERROR' || message === 'Workflow task failed') log.warn(details, message);
  });
}
