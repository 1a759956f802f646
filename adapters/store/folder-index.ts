import { attemptAsync, chunk } from 'es-toolkit';
import { type IssueKey, parseIssueId } from '../../core/names.ts';
import type { Store } from './store.ts';

const READ_AT_ONCE = 50;
/** A bucket gives times in whole seconds, so a second change within one would go unnoticed. */
const UNSURE_MS = 2000;
/** A listing that takes longer is not waited for, and is not repeated so often that it keeps the process busy. */
const QUICK_MS = 150;
const IDLE_PER_BUSY = 15;

/** A summary of each Issue's document in one folder of the store. It reads again only those that have changed. */
export class FolderIndex<Summary> {
  readonly #store: Store;
  readonly #folder: string;
  readonly #summarize: (issue: IssueKey) => Promise<Summary | undefined>;
  #known = new Map<string, { modifiedAt: number; readAt: number; summary: Summary | undefined }>();
  #updating: Promise<void> | undefined;
  #last: { endedAt: number; listingMs: number } | undefined;

  constructor(store: Store, folder: string, summarize: (issue: IssueKey) => Promise<Summary | undefined>) {
    this.#store = store;
    this.#folder = folder;
    this.#summarize = summarize;
  }

  /** By workflow id. With thousands of documents it may be some seconds old. */
  async read(): Promise<Map<string, Summary>> {
    const { endedAt = 0, listingMs = 0 } = this.#last ?? {};
    const [idleMs, restMs] = [Date.now() - endedAt, listingMs * IDLE_PER_BUSY];
    // After a long rest, as between two commands, what it knows is too old to show.
    if (listingMs < QUICK_MS || idleMs > 2 * restMs) await this.#update();
    else if (idleMs > restMs) this.#update().catch(() => (this.#last = undefined));
    return new Map([...this.#known].flatMap(([id, { summary }]) => (summary ? [[id, summary] as const] : [])));
  }

  #update(): Promise<void> {
    this.#updating ??= this.#readChanged().finally(() => (this.#updating = undefined));
    return this.#updating;
  }

  async #readChanged(): Promise<void> {
    const readAt = Date.now();
    const files = await this.#store.list(this.#folder);
    const listingMs = Date.now() - readAt;
    const listed = files.map(({ key, modifiedAt }) => ({ id: key.slice(this.#folder.length + 1), modifiedAt }));
    const changed = listed.filter(({ id, modifiedAt }) => {
      const known = this.#known.get(id);
      return known?.modifiedAt !== modifiedAt || known.readAt < modifiedAt + UNSURE_MS;
    });
    for (const some of chunk(changed, READ_AT_ONCE)) {
      const read = some.map(async ({ id, modifiedAt }) => {
        const issue = parseIssueId(id);
        // One that cannot be read must not hide the others, and is tried again next time.
        const [error, summary] = await attemptAsync(async () => issue && this.#summarize(issue));
        if (!error) this.#known.set(id, { modifiedAt, readAt, summary: summary ?? undefined });
      });
      await Promise.all(read);
    }
    this.#last = { endedAt: Date.now(), listingMs };
  }
}
