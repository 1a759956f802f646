import { apply, type IssueEvent, type Stale } from '../../core/apply.ts';
import { type IssueRecord, newRecord } from '../../core/issue/record.ts';
import type { IssueKey, IssueRef } from '../../core/names.ts';
import type { Settings } from '../../core/settings.ts';
import { NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { summarize } from '../../core/wording/events.ts';
import { readDocument, updateDocument } from './documents.ts';
import { recordDocument } from './record-document.ts';
import type { Store } from './store.ts';

export class RecordReader {
  protected readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async find(issue: IssueKey): Promise<IssueRecord | undefined> {
    return readDocument(this.store, recordDocument(issue));
  }

  async load(issue: IssueRef): Promise<IssueRecord> {
    return (await this.find(issue)) ?? newRecord(issue);
  }
}

/** With `stale`, the event did not apply, and `record` is as it was before. */
export interface Applied extends Partial<Stale> {
  before: IssueRecord;
  record: IssueRecord;
}

/** `assertCurrent` throws when another attempt at the activity may have taken over. */
type Writer = { assertCurrent(): void };

export class Records extends RecordReader {
  readonly #settings: Settings;

  constructor(store: Store, settings: Settings) {
    super(store);
    this.#settings = settings;
  }

  /** Applies the event to the newest record, again if another writer came between. Nothing else stores a record. */
  async apply(issue: IssueRef, event: IssueEvent, writer?: Writer): Promise<Applied> {
    const empty = newRecord(issue);
    let applied: Applied = { before: empty, record: empty };
    await updateDocument(this.store, recordDocument(issue), (stored) => {
      writer?.assertCurrent();
      const before = stored ?? empty;
      const after = apply(before, event, this.#settings, Date.now());
      applied = 'stale' in after ? { before, record: before, ...after } : { before, record: after };
      const { record } = applied;
      // An Issue that nobody labelled leaves no trace.
      return stored || record.approvals.length > 0 || record.apiApproval ? record : undefined;
    });
    return applied;
  }

  /** Applies the event with which a step ends, and returns what the step's history is to show. */
  async endStep(issue: IssueRef, event: IssueEvent, writer?: Writer): Promise<StepEnd> {
    const { stale } = await this.apply(issue, event, writer);
    return stale ? NOT_NEEDED : { ended: event.type, summary: summarize(event) };
  }
}
