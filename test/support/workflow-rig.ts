import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { announcePauses } from '../../activities/announce.ts';
import { createEnqueue } from '../../activities/enqueue.ts';
import * as queueSteps from '../../activities/queue.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { connectTemporal } from '../../adapters/temporal/connect.ts';
import { connectWorker } from '../../adapters/temporal/connect-worker.ts';
import { registerSearchAttributes } from '../../adapters/temporal/namespace.ts';
import { signalScheduler } from '../../adapters/temporal/signals.ts';
import { hostQueue, sessionId, TASK_QUEUE } from '../../core/names.ts';
import { workflowBundle } from '../../worker/workflow-bundle.ts';
import { hostSignal } from '../../workflows/messages.ts';
import { eventually } from './eventually.ts';
import { newNamespace } from './namespace.ts';
import { queueSettings, request } from './queue.ts';

export const TIMING = { heartbeatTimeout: 10_000, hostTimeout: 3_600_000, backoff: 200, poll: 60_000 };

/**
 * The real workflows and the queue's real activities on the real Temporal, for more messages than real agents could
 * send. A session's attempt lasts until the test ends it. Each test has its own namespace.
 */
export function useRig() {
  const rig = new Rig();
  beforeAll(() => Runtime.install({ logger: new DefaultLogger('ERROR') }));
  afterEach(() => rig.close());
  return rig;
}

class Rig {
  async open(limits = {}, activities = {}) {
    this.target = await newNamespace();
    this.temporal = await connectTemporal(this.target);
    await registerSearchAttributes(this.temporal);
    this.connection = await connectWorker(this.target);
    this.settings = queueSettings(limits, TIMING);
    const recovery = { heartbeat_timeout: TIMING.heartbeatTimeout, host_timeout: TIMING.hostTimeout, backoff: 200 };
    this.dir = await mkdtemp(join(tmpdir(), 'control-rig-'));
    const store = await openStore({ path: this.dir });
    this.services = { temporal: this.temporal, store, config: { limits: this.settings.limits, recovery, notify: {} } };
    this.steps = { ...queueSteps, callRoll: queueSteps.requestResync, announcePauses, enqueue: createEnqueue() };
    this.activities = activities;
    this.scheduler = this.temporal.workflow.getHandle('scheduler');
    /** Every attempt so far, as `{ number, running, end(outcome) }`. */
    this.attempts = [];
    /** How often the host was asked for a heartbeat. */
    this.hurried = 0;
    await this.startWorkers();
    await this.announce();
  }

  async startWorkers() {
    const real = (step) => (input) =>
      step(this.services, { signal: Context.current().cancellationSignal, assertCurrent() {} }, input);
    const common = { connection: this.connection, namespace: this.target.namespace, maxHeartbeatThrottleInterval: 200 };
    const activities = Object.fromEntries(Object.entries(this.steps).map(([name, step]) => [name, real(step)]));
    this.workers = await Promise.all([
      Worker.create({
        ...common,
        taskQueue: TASK_QUEUE,
        workflowBundle: await workflowBundle(),
        activities: { ...activities, ...this.activities },
        maxConcurrentActivityTaskExecutions: 24,
        stickyQueueScheduleToStartTimeout: '2s',
        dataConverter: {
          payloadCodecs: [{ encode: (payloads) => this.#encode(payloads), decode: async (all) => all }],
        },
      }),
      Worker.create({
        ...common,
        taskQueue: hostQueue('one'),
        activities: { runSession: (input) => this.#run(input), heartbeatNow: async () => this.hurried++ },
      }),
    ]);
    this.stopped = Promise.all(this.workers.map((worker) => worker.run()));
  }

  async stopWorkers() {
    for (const worker of this.workers) worker.shutdown();
    await this.stopped;
  }

  /** Runs `act` once, when a workflow has decided to send a payload with this text and Temporal does not know yet. */
  beforeSending(text, act) {
    this.trap = { text, act };
  }

  async #encode(payloads) {
    const { trap } = this;
    if (trap && payloads.some(({ data }) => Buffer.from(data ?? '').includes(trap.text))) {
      this.trap = undefined;
      await trap.act();
    }
    return payloads;
  }

  async #run({ issue }) {
    const context = Context.current();
    const { promise, resolve } = Promise.withResolvers();
    const attempt = {
      number: issue.number,
      running: true,
      end: (outcome = 'over', more = {}) => resolve({ outcome, ...more }),
    };
    this.attempts.push(attempt);
    const beating = setInterval(() => context.heartbeat(), 200);
    try {
      return await Promise.race([promise, context.cancelled]);
    } finally {
      attempt.running = false;
      clearInterval(beating);
    }
  }

  announce() {
    return signalScheduler(this.temporal, this.settings, hostSignal, { name: 'one', capacity: 100, state: 'started' });
  }

  /** Joins the queue as a session's activity does, retries included, but with no session behind the ticket. */
  enqueue(request) {
    return eventually(() => this.steps.enqueue(this.services, { signal: new AbortController().signal }, request));
  }

  startSession(number, more = {}) {
    const { ticket, repoNames } = request(number, more);
    const issue = { repoId: ticket.repoId, repo: repoNames[0], number };
    const args = [{ issue, repoNames, step: { name: 'session', agent: 'codex', ...ticket }, timing: TIMING }];
    return this.temporal.workflow.start('session', { workflowId: sessionId(issue, 1), taskQueue: TASK_QUEUE, args });
  }

  /** Waits until the scheduler's status has this shape, and returns it. */
  shows(shape) {
    return eventually(async () => {
      const status = await this.scheduler.query('status');
      expect(status).toMatchObject(shape);
      return status;
    }, 180_000);
  }

  /** Waits until these Issues, and no others, have had attempts, in this order. */
  hasRun(numbers) {
    return eventually(() => expect(this.attempts.map(({ number }) => number)).toEqual(numbers), 180_000);
  }

  /** The number of events in each run of a workflow, as far as they are closed. */
  async closedRuns(workflowId) {
    const query = `WorkflowId = '${workflowId}' AND ExecutionStatus = 'ContinuedAsNew'`;
    return (await Array.fromAsync(this.temporal.workflow.list({ query }))).map(({ historyLength }) => historyLength);
  }

  /** Whatever the test did to it, the last run of the scheduler must replay. */
  async #replayScheduler() {
    const history = await this.scheduler.fetchHistory();
    await Worker.runReplayHistory({ workflowBundle: await workflowBundle() }, history, 'scheduler');
  }

  async close() {
    await this.stopWorkers();
    await this.#replayScheduler();
    await Promise.all([this.connection.close(), this.temporal.connection.close()]);
    await rm(this.dir, { recursive: true });
  }
}

/** Calls `act` for 1 to `count`, so many at a time. */
export async function times(count, atOnce, act) {
  let last = 0;
  const loop = async () => {
    while (last < count) await act(++last);
  };
  await Promise.all(Array.from({ length: atOnce }, loop));
}

/** Makes a history so large that Temporal suggests continuing as new, which is quicker than making it long. */
export async function bloat(handle) {
  await times(10, 1, () => eventually(() => handle.signal('unheard-of', 'x'.repeat(450_000))));
  // A task that starts as buffered signals are written does not count them yet, so one more must follow it.
  await eventually(() => handle.query('__stack_trace'));
  await eventually(() => handle.signal('unheard-of'));
}
