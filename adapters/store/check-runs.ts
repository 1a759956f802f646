import { z } from 'zod';
import { CHECK_RUN_KINDS, type CheckRun, describeFailure } from '../../core/check-run.ts';
import { enter } from '../../core/journal.ts';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { parseJson } from './documents.ts';
import { checkSchema } from './evidence-schema.ts';
import { number, text } from './fields.ts';
import { updateJournal } from './journals.ts';
import type { Store } from './store.ts';

export const checkRunSchema = z.object({
  at: text,
  kind: z.enum(CHECK_RUN_KINDS),
  sha: text,
  session: number.optional().describe('that made the commit, or that was being set up'),
  node: text.optional(),
  checks: z.array(checkSchema.extend({ output: text.describe('its end') })),
});

/** Stores it, and enters a failure in the timeline. One with the same id is replaced, and not entered twice. */
export async function saveCheckRun(store: Store, issue: IssueKey, id: string, run: CheckRun): Promise<void> {
  await store.write(keys.checkRun(issue, id), JSON.stringify(run));
  const failure = describeFailure(run);
  await updateJournal(store, issue, (journal) => {
    journal.checkedAt = run.at;
    if (failure) enter(journal, { id, at: run.at, isFailure: true, text: failure });
  });
}

/** Newest first. */
export async function readCheckRuns(store: Store, issue: IssueKey): Promise<CheckRun[]> {
  const files = await store.list(keys.checkRuns(issue));
  const runs = await Promise.all(files.map(async ({ key }) => parseJson(await store.read(key), checkRunSchema) ?? []));
  return runs.flat().sort((a, b) => b.at.localeCompare(a.at));
}
