import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../core/errors.ts';
import { type HostFolder, removeTree } from '../store/host-folder.ts';
import { git } from './git.ts';
import { Mirror } from './mirror.ts';

const DAMAGE =
  /corrupt|bad (object|config|ref|pack)|broken|missing (blob|tree|commit)|not a git repository|unable to (read|unpack|parse)|invalid sha1 pointer|mismatch|does not match index|too small|is empty|not a GIT pack/i;
/** Checking a large mirror takes minutes. */
const TRUSTED_FOR_MS = 10 * 60_000;

/** A host's mirrors, one for each repository. */
export class Mirrors {
  readonly #host: HostFolder;
  readonly #open = new Map<number, { mirror: Mirror; users: number }>();
  readonly #sound = new LRUCache<number, true>({ ttl: TRUSTED_FOR_MS, ttlAutopurge: true });

  constructor(host: HostFolder) {
    this.#host = host;
  }

  async using<Result>(repoId: number, job: (mirror: Mirror) => Promise<Result>): Promise<Result> {
    const entry = await this.#host.exclusively(`mirror-${repoId}`, async () => {
      const folder = join(this.#host.mirrors, `${repoId}.git`);
      const found = this.#open.get(repoId) ?? { mirror: new Mirror(folder), users: 0 };
      this.#open.set(repoId, found);
      found.users += 1;
      return found;
    });
    try {
      return await job(entry.mirror);
    } catch (error) {
      if (DAMAGE.test(messageOf(error))) await this.#dropIfDamaged(repoId, entry.mirror);
      throw error;
    } finally {
      entry.users -= 1;
    }
  }

  /** All in it can be fetched again, and the workspaces that borrow from it then find their objects there. */
  async #dropIfDamaged(repoId: number, { folder }: Mirror): Promise<void> {
    if (this.#sound.has(repoId) || this.#host.isBusy(`fsck-${repoId}`) || !existsSync(folder)) return;
    await this.#host.exclusively(`fsck-${repoId}`, async () => {
      // It also fails for oddities in a sound history, such as a malformed date.
      const complaint = await git(folder, ['fsck', '--no-dangling'], { env: { GIT_DIR: '.' } }).catch(messageOf);
      if (!DAMAGE.test(complaint)) return void this.#sound.set(repoId, true);
      await this.#host.discard(folder);
      throw new Error(`The mirror ${folder} was damaged, and is fetched again. ${complaint}`);
    });
  }

  /** Removes the mirrors that were last fetched before `before` and that nothing borrows from. */
  async removeIdle(before: number, isBorrowed: (repoId: number) => Promise<boolean>): Promise<void> {
    for (const name of await readdir(this.#host.mirrors)) {
      const repoId = Number.parseInt(name, 10);
      const folder = join(this.#host.mirrors, name);
      await this.#host.exclusively(`mirror-${repoId}`, async () => {
        if (this.#open.get(repoId)?.users || (await isBorrowed(repoId))) return;
        if ((await stat(folder)).mtimeMs < before) await removeTree(folder);
      });
    }
  }
}
