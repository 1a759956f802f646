import { close, openSync, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { noop, sumBy } from 'es-toolkit';
import { MB, type SandboxLimits } from '../../../core/limits.ts';
import { textOf } from '../host-paths.ts';
import type { Cgroup } from './cgroup.ts';
import { figureIn, listProcesses, memoryOf } from './processes.ts';
import type { Reading } from './reading.ts';

/** What the kernel itself charges for a file on a tmpfs. */
const BYTES_PER_FILE = 1024;
/** Between vfork and exec, a child shows all of its parent's memory as its own. */
const RECHECK_MS = 20;

/** Watches what one sandbox holds in memory: its /tmp, and without a cgroup its processes too. */
export class MemoryWatch {
  readonly #limits: SandboxLimits;
  readonly #cgroup: Cgroup | undefined;
  readonly #proc: string;
  /** Held open, so that what a sandbox wrote just before its end can still be seen. */
  readonly #tmp: number;
  readonly #shm: number;

  constructor(root: string, limits: SandboxLimits, cgroup: Cgroup | undefined, cleanups: AsyncDisposableStack) {
    this.#limits = limits;
    this.#cgroup = cgroup;
    this.#proc = `${root}/proc`;
    // Closing frees what the folder holds, which can take a while.
    const hold = (path: string): number => cleanups.adopt(openSync(`${root}/${path}`, 'r'), (fd) => close(fd, noop));
    this.#tmp = hold('tmp');
    this.#shm = hold('dev/shm');
  }

  async check(isRunning: boolean): Promise<Reading> {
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
    // All of the host's shared memory might be this sandbox's. The exact count is slow, so it waits until that matters.
    const mayBeShared = Math.max(files, figureIn(textOf('/proc/meminfo'), 'Shmem') ?? 0);
    let used = mayBeShared + sumBy(processes, ({ anonymous, pageTables }) => anonymous + pageTables);
    if (used > limit) used = files + (await memoryOf(processes));
    if (used > limit && isRunning) {
      await sleep(RECHECK_MS);
      used = usedIn(this.#tmp) + usedIn(this.#shm) + (await memoryOf(list()));
    }
    return used > limit ? met('memory_mb') : { room: Math.min(tmpRoom, limit - used) };
  }
}

function usedIn(tmpfs: number): number {
  const { blocks, bfree, bsize, files, ffree } = statfsSync(`/proc/self/fd/${tmpfs}`);
  return (blocks - bfree) * bsize + (files - ffree) * BYTES_PER_FILE;
}
