import type { IssueRef } from '../../core/names.ts';
import { type IssueRecord, newRecord, RECORD_FORMAT } from '../../core/record/record.ts';
import { keys } from '../../core/store-keys.ts';
import { readJson, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

export class Records {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async find(issue: Pick<IssueRef, 'repoId' | 'number'>): Promise<IssueRecord | undefined> {
    return known(await readJson<IssueRecord>(this.#store, keys.record(issue)));
  }

  async load(issue: IssueRef): Promise<IssueRecord> {
    return (await this.find(issue)) ?? newRecord(issue);
  }

  /** `change` edits the newest record in place, and runs again when another writer came between. */
  async update(issue: IssueRef, change: (record: IssueRecord) => void): Promise<IssueRecord> {
    let record = newRecord(issue);
    await updateDocument<IssueRecord | undefined>(this.#store, keys.record(issue), (stored) => {
      record = known(stored) ?? newRecord(issue);
      change(record);
      // An Issue that nobody labelled leaves no trace.
      return stored || record.approvals.length > 0 || record.grant ? record : undefined;
    });
    return record;
  }
}

function known(record: IssueRecord | undefined): IssueRecord | undefined {
  if (!record || record.format === RECORD_FORMAT) return record;
  throw new Error(`This Issue's record has format ${record.format}, from a newer Control. Upgrade this one.`);
}
