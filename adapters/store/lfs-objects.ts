import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { DamagedFile } from '../../core/errors.ts';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import type { UnpublishedLfs } from '../git/lfs.ts';
import type { Store } from './store.ts';

/** The Git LFS objects that an Issue's agents have made, which a bundle does not carry. */
export class LfsObjects implements UnpublishedLfs {
  readonly #store: Store;
  readonly #issue: IssueKey;

  constructor(store: Store, issue: IssueKey) {
    this.#store = store;
    this.#issue = issue;
  }

  async list(): Promise<string[]> {
    return (await this.#store.list(keys.lfsObjects(this.#issue))).map(({ key }) => basename(key));
  }

  async download(oid: string, file: string): Promise<void> {
    const key = keys.lfsObject(this.#issue, oid);
    if ((await this.#store.download(key, file)) && (await digestOf(file)) === oid) return;
    // The next checkpoint then stores it again.
    await this.#store.remove(key);
    throw new DamagedFile(this.#issue, key);
  }

  /** A file that is not what its id says is left out: it could stand in for one that was inspected already. */
  async add(files: Map<string, string>): Promise<void> {
    const known = files.size > 0 ? await this.list() : [];
    for (const [oid, file] of files) {
      if (known.includes(oid) || (await digestOf(file)) !== oid) continue;
      await this.#store.upload(keys.lfsObject(this.#issue, oid), file);
    }
  }
}

async function digestOf(file: string): Promise<string> {
  const digest = createHash('sha256');
  await pipeline(createReadStream(file), digest);
  return digest.digest('hex');
}
