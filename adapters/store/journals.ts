import type { Journal } from '../../core/journal.ts';
import type { Phase } from '../../core/messages.ts';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { readJson, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

export async function readJournal(store: Store, issue: IssueKey): Promise<Journal> {
  return (await readJson<Journal>(store, keys.journal(issue))) ?? { timeline: [] };
}

/** `change` edits the newest journal in place, and runs again when another writer came between. */
export async function updateJournal<Result>(
  store: Store,
  issue: IssueKey,
  change: (journal: Journal) => Result,
): Promise<Result | undefined> {
  let result: Result | undefined;
  await updateDocument<Journal>(store, keys.journal(issue), (journal = { timeline: [] }) => {
    result = change(journal);
    return journal;
  });
  return result;
}

type Outcomes = Partial<Record<Phase, number>>;

/** How often an Issue has entered each phase that does not pass by itself. */
export async function readOutcomes(store: Store): Promise<Outcomes> {
  return (await readJson<Outcomes>(store, keys.outcomes)) ?? {};
}

export async function countOutcome(store: Store, phase: Phase): Promise<void> {
  await updateDocument<Outcomes>(store, keys.outcomes, (counts) => ({
    ...counts,
    [phase]: (counts?.[phase] ?? 0) + 1,
  }));
}
