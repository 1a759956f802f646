import type { Journal } from '../../core/journal.ts';
import type { Phase } from '../../core/messages.ts';
import type { IssueKey } from '../../core/names.ts';
import { documents } from './document-kinds.ts';
import { readDocument, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

export async function readJournal(store: Store, issue: IssueKey): Promise<Journal> {
  return (await readDocument(store, documents.journal(issue))) ?? { timeline: [] };
}

/** `change` edits the newest journal in place, and runs again when another writer came between. */
export async function updateJournal<Result>(
  store: Store,
  issue: IssueKey,
  change: (journal: Journal) => Result,
): Promise<Result | undefined> {
  let result: Result | undefined;
  await updateDocument(store, documents.journal(issue), (journal = { timeline: [] }) => {
    result = change(journal);
    return journal;
  });
  return result;
}

export async function readOutcomes(store: Store): Promise<Partial<Record<Phase, number>>> {
  return (await readDocument(store, documents.outcomes)) ?? {};
}

export async function countOutcome(store: Store, phase: Phase): Promise<void> {
  await updateDocument(store, documents.outcomes, (counts) => ({
    ...counts,
    [phase]: (counts?.[phase] ?? 0) + 1,
  }));
}
