import { sameName } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import type { Store } from './store.ts';

/** Which repositories the operator listed, by id, so that one is still known after a rename. */
export class ServedRepos {
  readonly #store: Store;
  readonly #listed: string[];

  constructor(store: Store, listed: string[]) {
    this.#store = store;
    this.#listed = listed;
  }

  async remember(repoId: number, listedName: string): Promise<void> {
    const key = keys.repository(repoId);
    if ((await this.#store.read(key)) !== listedName) await this.#store.write(key, listedName);
  }

  /** The name under which the repository stands in control.yaml, or undefined when it is not served. */
  async listedName(repoId: number, currentName: string): Promise<string | undefined> {
    const find = (name: string | undefined): string | undefined =>
      this.#listed.find((listed) => sameName(listed, name ?? ''));
    return find(currentName) ?? find(await this.#store.read(keys.repository(repoId)));
  }
}
