import { existsSync, readFileSync, statSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { BareRepository } from './bare-repository.ts';

export const LFS_OID = /^[0-9a-f]{64}$/;

/** A repository's Git LFS objects, laid out as git-lfs lays them out in a clone. */
export class LfsObjects {
  readonly #git: BareRepository;
  readonly #folder: string;

  constructor(git: BareRepository) {
    this.#git = git;
    this.#folder = join(git.path, 'lfs', 'objects');
  }

  /** Takes the objects that the git repository at `source` holds. */
  async copyFrom(source: string): Promise<void> {
    const query = ['-C', resolve(source), 'rev-parse', '--path-format=absolute', '--git-common-dir'];
    const objects = join(await this.#git.run(query), 'lfs', 'objects');
    if (existsSync(objects)) await cp(objects, this.#folder, { recursive: true });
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
