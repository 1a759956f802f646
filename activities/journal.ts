import { countOutcome, updateJournal } from '../adapters/store/journals.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import { enterApproval, enterCommand, enteredAt, enterStatus, type Journal } from '../core/journal.ts';
import { type Command, isPassing, type Status } from '../core/messages.ts';
import type { Ports } from './ports.ts';

/**
 * Keeps what `explain` shows: the decision with its facts, and who has approved or commanded what.
 * Returns since when the Issue has shown that phase, which a new workflow cannot know.
 */
export async function journalDecision(
  { store, redactor }: Ports<'store' | 'redactor'>,
  record: IssueRecord,
  decision: NonNullable<Journal['decision']>,
  commands: Command[],
): Promise<string | undefined> {
  const approval = record.approvals.at(-1);
  if (!approval) return undefined;
  const facts = decision.facts.map(({ name, value }) => ({ name, value: redactor.scrub(value) }));
  return updateJournal(store, record, (journal) => {
    enterApproval(journal, approval);
    for (const command of commands)
      enterCommand(journal, { ...command, text: redactor.scrub(command.text ?? '') }, new Date().toISOString());
    journal.decision = { ...decision, facts };
    return enteredAt(journal, decision.status.phase);
  });
}

export async function journalStatus({ store }: Ports<'store'>, record: IssueRecord, status: Status): Promise<void> {
  const isNew = await updateJournal(store, record, (journal) => enterStatus(journal, status, new Date().toISOString()));
  if (isNew && !isPassing(status.phase)) await countOutcome(store, status.phase);
}
