import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex, retry } from 'es-toolkit';
import { removeTree } from '../../../adapters/store/host-folder.ts';
import { messageOf } from '../../../core/errors.ts';
import { findNode } from '../../../core/graph/state.ts';
import type { Conversation } from '../../../core/issue/conversation.ts';
import type { IssueRecord } from '../../../core/issue/record.ts';
import { sessionHeartbeatTimeout } from '../../../core/step.ts';
import { type Cluster, type ProcessName, WORKERS } from '../cluster.ts';
import type { Stranded } from '../evidence.ts';
import { TIMING } from '../fixtures.ts';
import { VERIFIER } from '../stories.ts';
import type { PlannedFault } from './plan.ts';
import { type FaultSchedule, variantOf } from './schedule.ts';

const PAST_HEARTBEAT_MS =
  sessionHeartbeatTimeout({ heartbeatTimeout: TIMING.heartbeatMs, hostTimeout: TIMING.hostMs }) + 1500;
const PAST_HOST_TIMEOUT_MS = PAST_HEARTBEAT_MS + TIMING.hostMs + 1500;
/** A host reports four times in a timeout, so this long an absence can be a whole timeout's silence. */
const GIVEN_UP_AFTER_MS = TIMING.hostMs * 0.75;
const CHECKPOINT_WAIT_MS = 10 * TIMING.checkpointMs;

export interface FaultContext {
  cluster: Cluster;
  schedule: FaultSchedule;
  records(): Promise<IssueRecord[]>;
  signal: AbortSignal;
}

/** The model call or GitHub write that a fault is aimed at. It waits until `proceed` is called. */
export interface Target {
  what: string;
  issue?: number;
  node?: string;
  isOver(): boolean;
  proceed(): void;
}

/** Kills, freezes and wipes, one fault at a time, and restarts what it stopped. */
export class ProcessFaults {
  readonly #context: FaultContext;
  readonly #oneAtATime = new Mutex();

  constructor(context: FaultContext) {
    this.#context = context;
  }

  get busy(): boolean {
    return this.#oneAtATime.isLocked;
  }

  /** Resolves when the work may go on, which is usually long before the fault is over. */
  async inject(fault: PlannedFault, target: Omit<Target, 'proceed'>): Promise<void> {
    const { promise, resolve: proceed } = Promise.withResolvers<void>();
    await this.#oneAtATime.acquire();
    this.#apply(fault, { ...target, proceed })
      .catch((error: unknown) => this.#context.cluster.crashes.push(`After ${fault.kind}: ${messageOf(error)}`))
      .finally(() => {
        proceed();
        this.#oneAtATime.release();
      });
    return promise;
  }

  async idle(): Promise<void> {
    await this.#oneAtATime.acquire();
    this.#oneAtATime.release();
  }

  async #apply(fault: PlannedFault, target: Target): Promise<void> {
    const { cluster, schedule, signal } = this.#context;
    signal.throwIfAborted();
    if (fault.kind === 'workers-killed-at-write') return this.#kill(fault, target, [...WORKERS]);
    if (fault.kind === 'disk-lost') await this.#awaitCheckpoint(target);
    const host = (await this.#conversationOf(target))?.host;
    const worker = WORKERS.find((each) => cluster.hostOf(each) === host);
    if (!worker || target.isOver()) return schedule.putBack(fault);
    if (fault.kind === 'temporal-killed') return this.#killTemporal(fault, target);
    if (fault.kind === 'worker-frozen') return this.#freeze(fault, target, worker);

    const lagMs =
      fault.kind === 'disk-lost' ? variantOf(fault, [0, 0, 0, 250]) : variantOf(fault, [0, 0, 100, 250, 500]);
    if (lagMs === 0) return this.#kill(fault, target, [worker]);
    // The result gets through, and the worker dies while it saves it.
    target.proceed();
    await sleep(lagMs, undefined, { signal });
    return this.#kill(fault, { ...target, what: `${lagMs} ms after ${target.what}` }, [worker]);
  }

  async #kill(fault: PlannedFault, target: Target, workers: ProcessName[]): Promise<void> {
    const { cluster, schedule } = this.#context;
    const fired = schedule.fired(fault, `${workers.join(' and ')}, ${target.what}`);
    await Promise.all(workers.map((worker) => cluster.kill(worker)));
    const work = await this.#workOn(workers);
    target.proceed();
    const losesDisk = fault.kind === 'disk-lost';
    // A git that the worker started may still be writing there.
    for (const worker of losesDisk ? workers : []) await retry(() => removeTree(cluster.dataDir(worker)), 5);
    await Promise.all(workers.map((worker) => cluster.start(worker)));
    if (losesDisk || Date.now() - fired.at > GIVEN_UP_AFTER_MS) fired.stranded = work;
  }

  async #freeze(fault: PlannedFault, target: Target, worker: ProcessName): Promise<void> {
    const { cluster, schedule, signal } = this.#context;
    // The long one wakes up to find that another host has its sessions.
    const forMs = variantOf(fault, [PAST_HEARTBEAT_MS, PAST_HEARTBEAT_MS, PAST_HOST_TIMEOUT_MS]);
    const fired = schedule.fired(fault, `${worker} for ${forMs / 1000} s, ${target.what}`);
    cluster.signal(worker, 'SIGSTOP');
    const work = await this.#workOn([worker]);
    target.proceed();
    await sleep(forMs, undefined, { signal });
    cluster.signal(worker, 'SIGCONT');
    if (Date.now() - fired.at > GIVEN_UP_AFTER_MS) fired.stranded = work;
  }

  async #killTemporal(fault: PlannedFault, target: Target): Promise<void> {
    const { cluster, schedule, signal } = this.#context;
    const forMs = variantOf(fault, [0, TIMING.heartbeatMs]);
    schedule.fired(fault, `${forMs ? `for ${forMs / 1000} s` : 'restarted at once'}, ${target.what}`);
    await cluster.killTemporal();
    // So the turn ends while Temporal is down.
    target.proceed();
    await sleep(forMs, undefined, { signal });
    await cluster.startTemporal();
  }

  /** So that at least one conversation has to move. The host's others are lost wherever they happen to be. */
  async #awaitCheckpoint(target: Target): Promise<void> {
    const deadline = Date.now() + CHECKPOINT_WAIT_MS;
    while (!target.isOver() && Date.now() < deadline) {
      const checkpoint = (await this.#conversationOf(target))?.checkpoint;
      // A verifier's checkpoint has its conversation, and never an edit.
      if (target.node === VERIFIER ? checkpoint : checkpoint?.edited) return;
      await sleep(100, undefined, { signal: this.#context.signal });
    }
  }

  async #conversationOf({ issue, node }: Target): Promise<Conversation | undefined> {
    const work = (await this.#context.records()).find(({ number }) => number === issue)?.work;
    return node && work ? findNode(work, node) : work;
  }

  async #workOn(workers: ProcessName[]): Promise<Stranded[]> {
    const hosts = workers.map((worker) => this.#context.cluster.hostOf(worker));
    return (await this.#context.records()).flatMap(({ number, work }) => {
      const nodes = (work.graph?.nodes ?? []).map((conversation) => {
        // Sessions are numbered across the Issue, and only a stray change gives a node another turn.
        return { conversation, node: conversation.spec.id, turn: conversation.session && conversation.strays + 1 };
      });
      return [{ conversation: work, turn: work.session?.number }, ...nodes]
        .filter(({ conversation }) => conversation.host && hosts.includes(conversation.host))
        .map(({ conversation, ...place }) => ({
          issue: number,
          ...place,
          checkpointed: !!conversation.checkpoint?.edited,
        }));
    });
  }
}
