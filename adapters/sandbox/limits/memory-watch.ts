import { close, openSync, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { noop, sumBy } from 'es-toolkit';
import { MB, type SandboxLimits } from '../../../core/limits.ts';
import type { Cgroup } from './cgroup.ts';
import { figureIn, readKernelFile } from './kernel-files.ts';
import { listProcesses, memoryOf } from './processes.ts';
import type { Reading } from './reading.ts';

/** What the kernel itself charges for a file on a tmpfs. */
const BYTES_PER_FILE = 1024;
/** Between vfork and exec, a child shows all of its parent's memory as its own. */
const SECOND_LOOK_MS = 20;

/** Watches what one sandbox holds in memory: its /tmp, and without a cgroup its processes too. */
export class MemoryWatch {
  readonly #limits: SandboxLimits;
  readonly #cgroup: Cgroup | undefined;
  readonly #proc: string;
  /** Held open, so that what a sandbox wrote just before its end can still be seen. */
  readonly #tmp: number;
  readonly #shm: number;

  constructor(root: string, limits: SandboxLimits, cgroup: Cgroup | undefined) {
    this.#limits = limits;
    this.#cgroup = cgroup;
    this.#proc = `${root}/proc`;
    this.#tmp = openSync(`${root}/tmp`, 'r');
    try {
      this.#shm = openSync(`${root}/dev/shm`, 'r');
    } catch (error) {
      close(this.#tmp, noop);
      throw error;
    }
  }

  async look(isRunning: boolean): Promise<Reading> {
    const limits = this.#limits;
    const met = (setting: keyof SandboxLimits): Reading => ({ met: { setting, value: limits[setting] } });
    const tmp = usedIn(this.#tmp);
    const tmpRoom = limits.tmp_mb * MB - tmp;
    if (tmpRoom < 0) return met('tmp_mb');
    if (this.#cgroup) {
      const setting = this.#cgroup.limitMet();
      return setting ? met(setting) : { room: tmpRoom };
    }

    const list = () => (isRunning ? listProcesses(this.#proc, limits.processes) : []);
    const processes = list();
    if (sumBy(processes, ({ threads }) => threads) > limits.processes) return met('processes');
    const limit = limits.memory_mb * MB;
    const files = tmp + usedIn(this.#shm);
    // All of the host's shared memory might be this sandbox's. The exact count is dear, so it waits until that matters.
    const mayBeShared = Math.max(files, figureIn(readKernelFile('/proc/meminfo'), 'Shmem') ?? 0);
    let used = mayBeShared + sumBy(processes, ({ anonymous, pageTables }) => anonymous + pageTables);
    if (used > limit) used = files + (await memoryOf(processes));
    if (used > limit && isRunning) {
      await sleep(SECOND_LOOK_MS);
      used = usedIn(this.#tmp) + usedIn(this.#shm) + (await memoryOf(list()));
    }
    return used > limit ? met('memory_mb') : { room: Math.min(tmpRoom, limit - used) };
  }

  /** Frees what the two hold, which can take a while. */
  close(): void {
    for (const folder of [this.#tmp, this.#shm]) close(folder, noop);
  }
}

function usedIn(tmpfs: number): number {
  const { blocks, bfree, bsize, files, ffree } = statfsSync(`/proc/self/fd/${tmpfs}`);
  return (blocks - bfree) * bsize + (files - ffree) * BYTES_PER_FILE;
}
