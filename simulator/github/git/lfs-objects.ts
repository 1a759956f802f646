import { readFileSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

export const LFS_OID = /^[0-9a-f]{64}$/;

/** A repository's Git LFS objects, laid out as git-lfs lays them out in a clone. */
export class LfsObjects {
  readonly #folder: string;

  constructor(bareRepository: string) {
    this.#folder = join(bareRepository, 'lfs', 'objects');
  }

  size(oid: string): number | undefined {
    return LFS_OID.test(oid) ? statSync(this.#path(oid), { throwIfNoEntry: false })?.size : undefined;
  }

  read(oid: string): Buffer | undefined {
    return this.size(oid) === undefined ? undefined : readFileSync(this.#path(oid));
  }

  async write(oid: string, content: Buffer): Promise<void> {
    await mkdir(dirname(this.#path(oid)), { recursive: true });
    await writeFile(this.#path(oid), content);
  }

  #path(oid: string): string {
    return join(this.#folder, oid.slice(0, 2), oid.slice(2, 4), oid);
  }
}
