import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type HostFolder, removeTree } from '../store/host-folder.ts';
import { Mirror } from './mirror.ts';

/** A host's mirrors, one for each repository. */
export class Mirrors {
  readonly #host: HostFolder;
  readonly #open = new Map<number, { mirror: Mirror; users: number }>();

  constructor(host: HostFolder) {
    this.#host = host;
  }

  async using<Result>(repoId: number, job: (mirror: Mirror) => Promise<Result>): Promise<Result> {
    const entry = await this.#host.exclusively(`mirror-${repoId}`, async () => {
      const found = this.#open.get(repoId) ?? {
        mirror: new Mirror(join(this.#host.mirrors, `${repoId}.git`)),
        users: 0,
      };
      this.#open.set(repoId, found);
      found.users += 1;
      return found;
    });
    try {
      return await job(entry.mirror);
    } finally {
      entry.users -= 1;
    }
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
