import { setTimeout as sleep } from 'node:timers/promises';
import { clamp, noop } from 'es-toolkit';
import { type LimitMet, MB, type SandboxLimits } from '../../../core/limits.ts';
import { Cgroup } from './cgroup.ts';
import { freeBytes, spaceLeft, watchDisk } from './disk-watch.ts';
import type { LowDisk, Writer } from './low-disk.ts';
import { watchMemory } from './memory-watch.ts';
import type { Check, Reading } from './reading.ts';

/** The next check comes before a writer this fast could use up the room that is left. */
const FASTEST_BYTES_PER_MS = 2 * MB;
const [SHORTEST_WAIT_MS, LONGEST_WAIT_MS] = [50, 500];
/** Files get their times from a clock that runs a little behind. */
const CLOCK_LAG_MS = 20;

export interface WatchSettings {
  bwrap: string;
  limits: SandboxLimits;
  /** The folder of the delegated cgroup, if there is one. */
  cgroups: string | undefined;
  /** Host folders: all that it can write, and the one that tells whose they are. */
  disk: { folders: string[]; workspace: string; home: string; low: LowDisk } | undefined;
}

/** Keeps one sandbox to its limits, from outside. */
export class Watch {
  met: LimitMet | undefined;
  readonly #settings: WatchSettings;
  readonly #ending = new AbortController();
  readonly #cleanups = new AsyncDisposableStack();
  readonly #checks: { check: Check; done: Promise<void> }[] = [];
  #cgroup: Cgroup | undefined;
  #checkMemory: Check | undefined;
  #kill = noop;

  constructor(settings: WatchSettings) {
    this.#settings = settings;
  }

  /** Called while bubblewrap sets the sandbox up. Should the cgroup refuse it, its processes are watched instead. */
  async admit(firstProcess: number): Promise<void> {
    if (!this.#settings.cgroups) return;
    const cgroup = new Cgroup(this.#settings.cgroups);
    this.#cleanups.defer(() => void cgroup.remove());
    this.#cgroup = await cgroup.admit(firstProcess, this.#settings.limits).then(
      () => cgroup,
      () => undefined,
    );
  }

  /** Called after `admit`, and before its command runs. */
  start(firstProcess: number, kill: () => void): void {
    const { bwrap, limits, disk } = this.#settings;
    const root = `/proc/${firstProcess}/root`;
    this.#kill = kill;
    this.#checkMemory = watchMemory(root, limits, this.#cgroup, this.#cleanups);
    this.#keepChecking(this.#checkMemory);
    if (!disk) return;

    const files = watchDisk(bwrap, root, disk.folders, limits.disk_mb, freeBytes(disk.home));
    const writer: Writer = {
      workspace: disk.workspace,
      startedAt: Date.now(),
      writtenSince: (time) => files.writtenSince(time - CLOCK_LAG_MS, spaceLeft(disk.home).perFile),
      stop: (met) => this.#stop(met),
    };
    disk.low.add(writer, spaceLeft(disk.home).bytes);
    this.#cleanups.defer(() => disk.low.remove(writer));
    this.#keepChecking(async () => ({ room: await disk.low.check(spaceLeft(disk.home).bytes) }));
    this.#keepChecking((isRunning) =>
      files.check(freeBytes(disk.home), isRunning, isRunning ? this.#ending.signal : undefined),
    );
  }

  /** Checks what is gone once the sandbox ends: its processes and their memory. */
  async checkNow(): Promise<void> {
    if (this.#checkMemory && !this.#ending.signal.aborted) await this.#enforce(this.#checkMemory(true));
  }

  /** Called once the sandbox is gone. A last check finds what it wrote since the one before. */
  async end(): Promise<void> {
    this.#ending.abort();
    for (const { check, done } of this.#checks) {
      await done;
      if (!this.met) await this.#enforce(check(false));
    }
    await this.#cleanups.disposeAsync();
  }

  #keepChecking(check: Check): void {
    const { signal } = this.#ending;
    const loop = async (): Promise<void> => {
      let waitMs = 2 * SHORTEST_WAIT_MS;
      while (!this.met && (await sleep(waitMs, true, { signal }).catch(() => false))) {
        const startedAt = performance.now();
        const room = await this.#enforce(check(true));
        const restMs = 4 * (performance.now() - startedAt);
        waitMs = clamp(Math.max(room / FASTEST_BYTES_PER_MS, restMs), SHORTEST_WAIT_MS, LONGEST_WAIT_MS);
      }
    };
    this.#checks.push({ check, done: loop() });
  }

  /** Returns the room that is left. A check fails when what it reads has just gone, and the next one is soon. */
  async #enforce(check: Promise<Reading>): Promise<number> {
    const reading = await check.catch(() => ({ room: 0 }));
    if ('room' in reading) return reading.room;
    this.#stop(reading.met);
    return 0;
  }

  #stop(met: LimitMet): void {
    this.met ??= met;
    this.#kill();
  }
}
