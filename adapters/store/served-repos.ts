import { sameName } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { readLastPoll } from './polls.ts';
import type { Store } from './store.ts';

/** Which repositories the operator listed, by id, so that one is still known after a rename. */
export class ServedRepos {
  readonly listed: string[];
  readonly #store: Store;

  constructor(store: Store, listed: string[]) {
    this.#store = store;
    this.listed = listed;
  }

  lists(name: string): boolean {
    return this.listed.some((listed) => sameName(listed, name));
  }

  async remember(repoId: number, listedName: string): Promise<void> {
    const key = keys.repository(repoId);
    if ((await this.#store.read(key)) !== listedName) await this.#store.write(key, listedName);
  }

  /** The id of the repository that control.yaml or the last poll calls so. Asks nothing of GitHub. */
  async idOf(name: string): Promise<number | undefined> {
    const seen = await this.#store.list(keys.repositories);
    // A name passes to a new repository when the old one is deleted.
    for (const { key } of seen.sort((a, b) => b.modifiedAt - a.modifiedAt)) {
      const repoId = Number(key.split('/').at(-1));
      const [listed, poll] = await Promise.all([this.#store.read(key), readLastPoll(this.#store, repoId)]);
      const names = [listed ?? '', ...(poll.names ?? [])];
      if (names.some((known) => sameName(known, name))) return repoId;
    }
    return undefined;
  }

  /** The name under which the repository stands in control.yaml, or undefined when it is not served. */
  async listedName(repoId: number, currentName: string): Promise<string | undefined> {
    const find = (name: string | undefined): string | undefined =>
      this.listed.find((listed) => sameName(listed, name ?? ''));
    return find(currentName) ?? find(await this.#store.read(keys.repository(repoId)));
  }
}
