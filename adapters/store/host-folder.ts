import { randomBytes, randomUUID } from 'node:crypto';
import { truncateSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Mutex, noop } from 'es-toolkit';
import { execa } from 'execa';
import writeFileAtomic from 'write-file-atomic';
import { unlessMissing } from './disk.ts';

const SQLITE_BUSY = 5;
const SQLITE_NOTADB = 26;
/** Without a short wait, two workers that start together can make each other give up a free folder. */
const LOCK_WAIT_MS = 100;

/** One worker's own part of `data_dir`. The host's name lives in it, so it is the same host for as long as its disk. */
export class HostFolder {
  readonly name: string;
  readonly path: string;
  readonly workspaces: string;
  readonly mirrors: string;
  readonly attempts: string;
  /** Large folders on their way in or out, which no job waits for. */
  readonly copies: string;
  readonly #lock: DatabaseSync;
  readonly #busy = new Map<string, { mutex: Mutex; users: number }>();

  private constructor(name: string, path: string, lock: DatabaseSync) {
    this.name = name;
    this.path = path;
    this.workspaces = join(path, 'workspaces');
    this.mirrors = join(path, 'mirrors');
    this.attempts = join(path, 'attempts');
    this.copies = join(path, 'copies');
    this.#lock = lock;
  }

  /** Takes the first folder that no running worker holds, so that several can share one `data_dir`. */
  static async claim(dataDir: string): Promise<HostFolder> {
    for (let index = 1; ; index++) {
      const path = join(dataDir, 'hosts', String(index));
      await mkdir(path, { recursive: true, mode: 0o700 });
      const lock = tryLock(join(path, 'lock'));
      if (!lock) continue;
      const host = new HostFolder(await nameOf(path), path, lock);
      // Scratch folders never outlive their job, so what is there now is from a killed worker.
      await removeTree(join(path, 'scratch'));
      for (const folder of [join(path, 'scratch'), host.workspaces, host.mirrors, host.attempts, host.copies])
        await mkdir(folder, { recursive: true });
      for (const name of await readdir(host.copies)) await host.discard(join(host.copies, name));
      return host;
    }
  }

  async withScratch<Result>(job: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = await mkdtemp(join(this.path, 'scratch', 'job-'));
    try {
      return await job(folder);
    } finally {
      await removeTree(folder);
    }
  }

  /** Takes a folder away at once, and removes it in the background. What that leaves goes at the next start. */
  async discard(folder: string): Promise<void> {
    const old = join(this.copies, `old-${randomUUID()}`);
    await unlessMissing(rename(folder, old));
    // In a process of its own: tens of thousands of files would hold up this one's other file calls.
    execa('rm', ['-rf', '--', old]).catch(() => removeTree(old).catch(noop));
  }

  /** Runs jobs with the same key one after another. */
  async exclusively<Result>(key: string, job: () => Promise<Result>): Promise<Result> {
    const entry = this.#busy.get(key) ?? { mutex: new Mutex(), users: 0 };
    this.#busy.set(key, entry);
    entry.users += 1;
    await entry.mutex.acquire();
    try {
      return await job();
    } finally {
      entry.mutex.release();
      if (--entry.users === 0) this.#busy.delete(key);
    }
  }

  /** As `exclusively`, but the signal ends the wait. A job that has already begun runs to its end. */
  exclusivelyUnless<Result>(signal: AbortSignal, key: string, job: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(signal.reason);
      signal.throwIfAborted();
      signal.addEventListener('abort', giveUp, { once: true });
      const result = this.exclusively(key, () => {
        signal.removeEventListener('abort', giveUp);
        signal.throwIfAborted();
        return job();
      });
      result.then(resolve, reject);
    });
  }

  isBusy(key: string): boolean {
    return this.#busy.has(key);
  }

  /** For a health check. Containers that share `data_dir` tell their own file by the machine's name in it. */
  markAlive(): Promise<void> {
    return writeFileAtomic(join(this.path, 'alive'), `${hostname()}\n`, { fsync: false });
  }

  release(): void {
    this.#lock.close();
  }
}

/** SQLite's lock is the only one in Node that the system releases when its process is killed. */
function tryLock(file: string): DatabaseSync | undefined {
  const database = new DatabaseSync(file, { timeout: LOCK_WAIT_MS });
  try {
    database.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
    return database;
  } catch (error) {
    database.close();
    const { errcode } = error as { errcode?: number };
    if (errcode === SQLITE_BUSY) return undefined;
    if (errcode !== SQLITE_NOTADB) throw error;
    truncateSync(file);
    return tryLock(file);
  }
}

async function nameOf(folder: string): Promise<string> {
  const file = join(folder, 'name');
  if (!/^[\w.-]+\s*$/.test((await unlessMissing(readFile(file, 'utf8'))) ?? '')) {
    const machine = hostname()
      .toLowerCase()
      .replace(/[^a-z0-9-].*/, '')
      .slice(0, 24);
    await writeFileAtomic(file, `${machine || 'host'}-${randomBytes(3).toString('hex')}\n`);
  }
  return (await readFile(file, 'utf8')).trim();
}

/** Removes a folder that a sandbox wrote. Some toolchains, such as Go's, leave folders read-only. */
export async function removeTree(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    await execa('chmod', ['-R', 'u+rwX', folder], { reject: false });
    await remove();
  });
}
