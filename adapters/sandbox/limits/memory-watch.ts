import { close, openSync, statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { noop, sumBy } from 'es-toolkit';
import { MB, type SandboxLimits } from '../../../core/limits.ts';
import { textOf } from '../host-paths.ts';
import type { Cgroup } from './cgroup.ts';
import { figureIn, listProcesses, memoryOf } from './processes.ts';
import type { Check, Reading } from './reading.ts';

/** What the kernel itself charges for a file on a tmpfs. */
const BYTES_PER_FILE = 1024;
/** Between vfork and exec, a child shows all of its parent's memory as its own. */
const RECHECK_MS = 20;

/** Watches what one sandbox holds in memory: its /tmp, and without a cgroup its processes too. */
export function watchMemory(
  root: string,
  limits: SandboxLimits,
  cgroup: Cgroup | undefined,
  cleanups: AsyncDisposableStack,
): Check {
  // Closing frees what the folder holds, which can take a while.
  const hold = (path: string): number => cleanups.adopt(openSync(`${root}/${path}`, 'r'), (fd) => close(fd, noop));
  // Held open, so that what a sandbox wrote just before its end can still be seen.
  const [tmpFolder, shmFolder] = [hold('tmp'), hold('dev/shm')];
  const met = (setting: keyof SandboxLimits): Reading => ({ met: { setting, value: limits[setting] } });

  return async (isRunning) => {
    const tmp = usedIn(tmpFolder);
    const tmpRoom = limits.tmp_mb * MB - tmp;
    if (tmpRoom < 0) return met('tmp_mb');
    if (cgroup) {
      const setting = cgroup.limitMet();
      return setting ? met(setting) : { room: tmpRoom };
    }

    const list = () => (isRunning ? listProcesses(`${root}/proc`, limits.processes) : []);
    const processes = list();
    if (sumBy(processes, ({ threads }) => threads) > limits.processes) return met('processes');
    const limit = limits.memory_mb * MB;
    const files = tmp + usedIn(shmFolder);
    // All of the host's shared memory might be this sandbox's. The exact count is slow, so it waits until that matters.
    const mayBeShared = Math.max(files, figureIn(textOf('/proc/meminfo'), 'Shmem') ?? 0);
    let used = mayBeShared + sumBy(processes, ({ anonymous, pageTables }) => anonymous + pageTables);
    if (used > limit) used = files + (await memoryOf(processes));
    if (used > limit && isRunning) {
      await sleep(RECHECK_MS);
      used = usedIn(tmpFolder) + usedIn(shmFolder) + (await memoryOf(list()));
    }
    return used > limit ? met('memory_mb') : { room: Math.min(tmpRoom, limit - used) };
  };
}

function usedIn(tmpfs: number): number {
  const { blocks, bfree, bsize, files, ffree } = statfsSync(`/proc/self/fd/${tmpfs}`);
  return (blocks - bfree) * bsize + (files - ffree) * BYTES_PER_FILE;
}
