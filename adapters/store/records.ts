import type { IssueRef } from '../../core/names.ts';
import { type IssueRecord, newRecord } from '../../core/record/record.ts';
import { readDocument, updateDocument } from './documents.ts';
import { recordDocument } from './record-document.ts';
import type { Store } from './store.ts';

export class Records {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async find(issue: Pick<IssueRef, 'repoId' | 'number'>): Promise<IssueRecord | undefined> {
    return readDocument(this.#store, recordDocument(issue));
  }

  async load(issue: IssueRef): Promise<IssueRecord> {
    return (await this.find(issue)) ?? newRecord(issue);
  }

  /** `change` edits the newest record in place, and runs again when another writer came between. */
  async update(issue: IssueRef, change: (record: IssueRecord) => void): Promise<IssueRecord> {
    let record = newRecord(issue);
    await updateDocument(this.#store, recordDocument(issue), (stored) => {
      record = stored ?? newRecord(issue);
      change(record);
      // An Issue that nobody labelled leaves no trace.
      return stored || record.approvals.length > 0 || record.grant ? record : undefined;
    });
    return record;
  }
}
