import { addAbortListener } from 'node:events';
import { statfsSync } from 'node:fs';
import { sumBy } from 'es-toolkit';
import { execa } from 'execa';
import { MB } from '../../../core/limits.ts';
import { SYSTEM_PATH } from '../layout.ts';
import { killIfAlive } from '../process.ts';
import { bytesWrittenBy, bytesWrittenIn, deletedFilesIn } from './processes.ts';
import type { Reading } from './reading.ts';

/** It may have begun near its limit, so it is also measured this often, or less if that is slow. */
const MEASURE_EVERY_MS = 30_000;
const REST_PER_MS_OF_WORK = 500;
/** With the right to read any of this user's folders, since an agent can take their permissions away. */
const AS_READER = [
  ...['--unshare-user', '--unshare-pid', '--die-with-parent'],
  ...['--cap-add', 'CAP_DAC_READ_SEARCH', '--ro-bind', '/', '/'],
];

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

/** What is left of a disk, in bytes. Where its inodes run out first, each counts as its share of the disk, `perFile`. */
export function spaceLeft(folder: string): { bytes: number; perFile: number } {
  const { bavail, blocks, bsize, files, ffree } = statfsSync(folder);
  const perFile = (blocks * bsize) / files;
  // Some file systems have no number of inodes.
  return files > 0 && ffree * perFile < bavail * bsize
    ? { bytes: ffree * perFile, perFile }
    : { bytes: bavail * bsize, perFile: 0 };
}

export interface DiskWatch {
  check(free: number, isRunning: boolean, signal?: AbortSignal): Promise<Reading>;
  /** The bytes of the files that have changed since then, each counted as `perFile` at least. */
  writtenSince(time: number, perFile: number): Promise<number>;
}

/** Watches the folders that one sandbox can write. Walking them is slow, so it waits until the disk has grown enough. */
export function watchDisk(bwrap: string, root: string, folders: string[], limitMb: number, atStart: number): DiskWatch {
  const proc = `${root}/proc`;
  const limit = limitMb * MB;
  const writtenByWorker = bytesWrittenBy('/proc/self');
  let last = { free: atStart, written: 0 };
  /** How much more it may have grown before the next measurement. */
  let allowance = limit / 8;
  let dueAt = performance.now() + MEASURE_EVERY_MS;

  /** Each figure misses something: free space when others delete, and writes when space is only reserved. */
  function mayHaveGrownBy(free: number, isRunning: boolean): number {
    if (free === last.free) return 0;
    // The writes of a sandbox that has ended are among the worker's own.
    const written = isRunning ? bytesWrittenIn(proc) : bytesWrittenBy('/proc/self') - writtenByWorker;
    const growth = Math.max(0, last.free - free, written - last.written);
    last = { free, written };
    return growth;
  }

  return {
    async check(free, isRunning, signal) {
      allowance -= mayHaveGrownBy(free, isRunning);
      const startedAt = performance.now();
      if (allowance > 0 && !(isRunning && startedAt > dueAt)) return { room: allowance };

      const deleted = isRunning ? await deletedFilesIn(proc) : 0;
      const size = deleted + (await addUp(bwrap, ['du', '-sk', '--', ...folders], signal));
      signal?.throwIfAborted();
      if (size > limit) return { met: { setting: 'disk_mb', value: limitMb } };
      allowance = Math.max((limit - size) / 2, limit / 100);
      dueAt = startedAt + Math.max(MEASURE_EVERY_MS, (performance.now() - startedAt) * REST_PER_MS_OF_WORK);
      return { room: allowance };
    },
    async writtenSince(time, perFile) {
      const find = ['find', ...folders, '-newerct', `@${(time / 1000).toFixed(3)}`, '-printf', '%k\\n'];
      return (await deletedFilesIn(proc)) + (await addUp(bwrap, find, undefined, perFile));
    },
  };
}

/** Both programs complain of files that vanish under them, and still count the rest. */
async function addUp(bwrap: string, argv: string[], signal?: AbortSignal, least = 0): Promise<number> {
  const measuring = execa(bwrap, [...AS_READER, '--', ...argv], {
    ...{ env: { PATH: SYSTEM_PATH.join(':') }, extendEnv: false, stdin: 'ignore', stderr: 'ignore', reject: false },
    detached: true,
  });
  // The whole group: bwrap, killed as it starts, leaves a child that waits for it forever and holds the pipe.
  const killGroup = (): void => void (measuring.pid && killIfAlive(-measuring.pid));
  const listener = signal && addAbortListener(signal, killGroup);
  const { stdout = '' } = await measuring;
  listener?.[Symbol.dispose]();
  return sumBy(stdout.match(/^\d+/gm) ?? [], (kilobytes) => Math.max(Number(kilobytes) * 1024, least));
}
