import { updateJournal } from '../adapters/store/journals.ts';
import { decideWithoutGitHub } from '../core/decide.ts';
import type { IssueRef } from '../core/names.ts';
import type { NextStep } from '../core/step.ts';
import { updatedFacts } from '../core/wording/facts.ts';
import { issueStatus } from './issue-status.ts';
import type { Ports } from './ports.ts';

/** Names the next step from the record alone, where that saves the workflow an assessment. */
export async function nextWithoutGitHub(
  ports: Ports<'config' | 'records' | 'store' | 'redactor'>,
  issue: IssueRef,
): Promise<NextStep | undefined> {
  const { config, records, store, redactor } = ports;
  const record = await records.load(issue);
  const decision = decideWithoutGitHub(record, config, Date.now());
  if (!decision) return undefined;
  return updateJournal(store, record, (journal) => {
    const last = journal.decision;
    if (!last) return undefined;
    const { step } = decision;
    const status = issueStatus(ports, record, last.status, decision);
    const facts = updatedFacts(last.facts, record).map(({ name, value }) => ({ name, value: redactor.scrub(value) }));
    journal.decision = { ...last, step: step.name, status, facts };
    return { step, status };
  });
}
