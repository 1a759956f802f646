import { statfsSync } from 'node:fs';
import { sumBy } from 'es-toolkit';
import { execa } from 'execa';
import { MB } from '../../../core/limits.ts';
import { SYSTEM_PATH } from '../layout.ts';
import { bytesWrittenBy, bytesWrittenIn, deletedFilesOf, listProcesses } from './processes.ts';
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

/** Watches the folders that one sandbox can write. Walking them is slow, so it waits until the disk has grown enough. */
export class DiskWatch {
  readonly #bwrap: string;
  readonly #proc: string;
  readonly #folders: string[];
  readonly #limitMb: number;
  #free: number;
  #written = 0;
  readonly #writtenByWorker = bytesWrittenBy('/proc/self');
  /** How much more it may have grown before the next measurement. */
  #allowance: number;
  #dueAt = performance.now() + MEASURE_EVERY_MS;

  constructor(bwrap: string, root: string, folders: string[], limitMb: number, free: number) {
    this.#bwrap = bwrap;
    this.#proc = `${root}/proc`;
    this.#folders = folders;
    this.#limitMb = limitMb;
    this.#free = free;
    this.#allowance = (limitMb * MB) / 8;
  }

  async check(free: number, isRunning: boolean, signal?: AbortSignal): Promise<Reading> {
    this.#allowance -= this.#mayHaveGrownBy(free, isRunning);
    const startedAt = performance.now();
    if (this.#allowance > 0 && !(isRunning && startedAt > this.#dueAt)) return { room: this.#allowance };

    const deleted = isRunning ? await this.#deleted() : 0;
    const size = deleted + (await this.#addUp(['du', '-sk', '--', ...this.#folders], signal));
    signal?.throwIfAborted();
    const limit = this.#limitMb * MB;
    if (size > limit) return { met: { setting: 'disk_mb', value: this.#limitMb } };
    this.#allowance = Math.max((limit - size) / 2, limit / 100);
    this.#dueAt = startedAt + Math.max(MEASURE_EVERY_MS, (performance.now() - startedAt) * REST_PER_MS_OF_WORK);
    return { room: this.#allowance };
  }

  /** The bytes of the files that have changed since then, each counted as `perFile` at least. */
  async writtenSince(time: number, perFile: number): Promise<number> {
    const find = ['find', ...this.#folders, '-newerct', `@${(time / 1000).toFixed(3)}`, '-printf', '%k\\n'];
    return (await this.#deleted()) + (await this.#addUp(find, undefined, perFile));
  }

  /** Each figure misses something: free space when others delete, and writes when space is only reserved. */
  #mayHaveGrownBy(free: number, isRunning: boolean): number {
    if (free === this.#free) return 0;
    // The writes of a sandbox that has ended are among the worker's own.
    const written = isRunning ? bytesWrittenIn(this.#proc) : bytesWrittenBy('/proc/self') - this.#writtenByWorker;
    const growth = Math.max(0, this.#free - free, written - this.#written);
    [this.#free, this.#written] = [free, written];
    return growth;
  }

  #deleted(): Promise<number> {
    return deletedFilesOf(listProcesses(this.#proc));
  }

  /** Both programs complain of files that vanish under them, and still count the rest. */
  async #addUp(argv: string[], cancelSignal?: AbortSignal, least = 0): Promise<number> {
    const { stdout = '' } = await execa(this.#bwrap, [...AS_READER, '--', ...argv], {
      ...{ env: { PATH: SYSTEM_PATH.join(':') }, extendEnv: false, stdin: 'ignore', stderr: 'ignore', reject: false },
      ...(cancelSignal && { cancelSignal }),
    });
    return sumBy(stdout.match(/^\d+/gm) ?? [], (kilobytes) => Math.max(Number(kilobytes) * 1024, least));
  }
}
