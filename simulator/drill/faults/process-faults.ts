import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex, retry } from 'es-toolkit';
import { removeTree } from '../../../adapters/store/host-folder.ts';
import { messageOf } from '../../../core/errors.ts';
import { findNode } from '../../../core/graph/state.ts';
import type { Lane } from '../../../core/record/lane.ts';
import type { IssueRecord } from '../../../core/record/record.ts';
import { type Cluster, type Member, WORKERS } from '../cluster.ts';
import type { Stranded } from '../evidence.ts';
import { VERIFIER } from '../graph-story.ts';
import { TIMING } from '../setting.ts';
import type { PlannedFault } from './plan.ts';
import { type Timetable, variantOf } from './timetable.ts';

const PAST_HEARTBEAT_MS = TIMING.heartbeatMs + 1500;
const PAST_HOST_TIMEOUT_MS = PAST_HEARTBEAT_MS + TIMING.hostMs + 1500;
/** A host reports four times in a timeout, so this long an absence can be a whole timeout's silence. */
const GIVEN_UP_AFTER_MS = TIMING.hostMs * 0.75;
const CHECKPOINT_PATIENCE_MS = 10 * TIMING.checkpointMs;

export interface Targets {
  cluster: Cluster;
  timetable: Timetable;
  records(): Promise<IssueRecord[]>;
  signal: AbortSignal;
}

/** The piece of work that a fault is aimed at. It stands still until `proceed` is called. */
export interface Moment {
  what: string;
  issue?: number;
  node?: string;
  isOver(): boolean;
  proceed(): void;
}

/** Kills, freezes and wipes, one fault at a time, and brings back what it took away. */
export class ProcessFaults {
  readonly #targets: Targets;
  readonly #oneAtATime = new Mutex();

  constructor(targets: Targets) {
    this.#targets = targets;
  }

  get busy(): boolean {
    return this.#oneAtATime.isLocked;
  }

  /** Resolves when the work may go on, which is mostly long before the fault is over. */
  async strike(fault: PlannedFault, moment: Omit<Moment, 'proceed'>): Promise<void> {
    const { promise, resolve: proceed } = Promise.withResolvers<void>();
    await this.#oneAtATime.acquire();
    this.#inflict(fault, { ...moment, proceed })
      .catch((error: unknown) => this.#targets.cluster.crashes.push(`After ${fault.kind}: ${messageOf(error)}`))
      .finally(() => {
        proceed();
        this.#oneAtATime.release();
      });
    return promise;
  }

  async over(): Promise<void> {
    await this.#oneAtATime.acquire();
    this.#oneAtATime.release();
  }

  async #inflict(fault: PlannedFault, moment: Moment): Promise<void> {
    const { cluster, timetable, signal } = this.#targets;
    signal.throwIfAborted();
    if (fault.kind === 'workers-killed-at-write') return this.#kill(fault, moment, [...WORKERS]);
    if (fault.kind === 'disk-lost') await this.#awaitCheckpoint(moment);
    const host = (await this.#laneOf(moment))?.host;
    const worker = WORKERS.find((each) => cluster.hostOf(each) === host);
    if (!worker || moment.isOver()) return timetable.putBack(fault);
    if (fault.kind === 'temporal-killed') return this.#killTemporal(fault, moment);
    if (fault.kind === 'worker-frozen') return this.#freeze(fault, moment, worker);

    const lagMs =
      fault.kind === 'disk-lost' ? variantOf(fault, [0, 0, 0, 250]) : variantOf(fault, [0, 0, 100, 250, 500]);
    if (lagMs === 0) return this.#kill(fault, moment, [worker]);
    // The result gets through, and the worker dies while it saves it.
    moment.proceed();
    await sleep(lagMs, undefined, { signal });
    return this.#kill(fault, { ...moment, what: `${lagMs} ms after ${moment.what}` }, [worker]);
  }

  async #kill(fault: PlannedFault, moment: Moment, workers: Member[]): Promise<void> {
    const { cluster, timetable } = this.#targets;
    const strike = timetable.fired(fault, `${workers.join(' and ')}, ${moment.what}`);
    await Promise.all(workers.map((worker) => cluster.kill(worker)));
    const work = await this.#workOn(workers);
    moment.proceed();
    const losesDisk = fault.kind === 'disk-lost';
    // A git that the worker started may still be writing there.
    for (const worker of losesDisk ? workers : []) await retry(() => removeTree(cluster.dataDir(worker)), 5);
    await Promise.all(workers.map((worker) => cluster.start(worker)));
    if (losesDisk || Date.now() - strike.at > GIVEN_UP_AFTER_MS) strike.stranded = work;
  }

  async #freeze(fault: PlannedFault, moment: Moment, worker: Member): Promise<void> {
    const { cluster, timetable, signal } = this.#targets;
    // The long one wakes up to find that another host has its sessions.
    const forMs = variantOf(fault, [PAST_HEARTBEAT_MS, PAST_HEARTBEAT_MS, PAST_HOST_TIMEOUT_MS]);
    const strike = timetable.fired(fault, `${worker} for ${forMs / 1000} s, ${moment.what}`);
    cluster.signal(worker, 'SIGSTOP');
    const work = await this.#workOn([worker]);
    moment.proceed();
    await sleep(forMs, undefined, { signal });
    cluster.signal(worker, 'SIGCONT');
    if (Date.now() - strike.at > GIVEN_UP_AFTER_MS) strike.stranded = work;
  }

  async #killTemporal(fault: PlannedFault, moment: Moment): Promise<void> {
    const { cluster, timetable, signal } = this.#targets;
    const forMs = variantOf(fault, [0, TIMING.heartbeatMs]);
    timetable.fired(fault, `${forMs ? `for ${forMs / 1000} s` : 'restarted at once'}, ${moment.what}`);
    await cluster.killTemporal();
    // So the turn ends while nobody can be told.
    moment.proceed();
    await sleep(forMs, undefined, { signal });
    await cluster.startTemporal();
  }

  /** So that at least one conversation has to move. The host's others are lost wherever they happen to be. */
  async #awaitCheckpoint(moment: Moment): Promise<void> {
    const deadline = Date.now() + CHECKPOINT_PATIENCE_MS;
    while (!moment.isOver() && Date.now() < deadline) {
      const checkpoint = (await this.#laneOf(moment))?.checkpoint;
      // A verifier's checkpoint has its conversation, and never an edit.
      if (moment.node === VERIFIER ? checkpoint : checkpoint?.edited) return;
      await sleep(100, undefined, { signal: this.#targets.signal });
    }
  }

  async #laneOf({ issue, node }: Moment): Promise<Lane | undefined> {
    const work = (await this.#targets.records()).find(({ number }) => number === issue)?.work;
    return node ? findNode(work, node) : work;
  }

  async #workOn(workers: Member[]): Promise<Stranded[]> {
    const hosts = workers.map((worker) => this.#targets.cluster.hostOf(worker));
    return (await this.#targets.records()).flatMap(({ number, work }) => {
      const nodes = (work?.graph?.nodes ?? []).map((lane) => {
        // Sessions are numbered across the Issue, and only a stray change gives a node another turn.
        return { lane, node: lane.spec.id, turn: lane.session && lane.strays + 1 };
      });
      return [{ lane: work, turn: work?.session?.number }, ...nodes]
        .filter(({ lane }) => lane?.host && hosts.includes(lane.host))
        .map(({ lane, ...place }) => ({ issue: number, ...place, checkpointed: !!lane?.checkpoint?.edited }));
    });
  }
}
