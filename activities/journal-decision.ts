import { saveCheckRun } from '../adapters/store/check-runs.ts';
import { readJournal, updateJournal } from '../adapters/store/journals.ts';
import { cleanOutput } from '../adapters/workspaces/command-log.ts';
import { type IssueRecord, isActive } from '../core/issue/record.ts';
import { enterApproval, enterCommand, enteredAt, enterWorkflow } from '../core/journal.ts';
import type { Command, IssueStatus } from '../core/messages.ts';
import type { IssueKey } from '../core/names.ts';
import type { CiCheck } from '../core/pull/facts.ts';
import type { Gone, Snapshot } from '../core/snapshot.ts';
import type { Step } from '../core/step.ts';
import { factsBehind } from '../core/wording/facts.ts';
import type { Ports } from './ports.ts';

const FAILED_CHECKS_ENTERED = 20;

interface Assessed {
  before: IssueRecord;
  record: IssueRecord;
  snapshot: Snapshot | Gone;
  step: Step;
  status: IssueStatus;
  workflow: string;
  commands: Command[];
}

/**
 * Keeps what `explain` shows: the decision with its facts, and what has happened since the last one.
 * Returns since when the Issue has shown that phase, which a new workflow cannot know.
 */
export async function journalDecision(
  ports: Ports<'store' | 'redactor'>,
  { before, record, snapshot, step, status, workflow, commands }: Assessed,
): Promise<string | undefined> {
  const { store, redactor } = ports;
  const approval = record.approvals.at(-1);
  if (!approval) return undefined;
  if (!('gone' in snapshot)) await noteFailedCi(ports, record, snapshot);

  const facts = factsBehind(snapshot, record).map(({ name, value }) => ({ name, value: redactor.scrub(value) }));
  const onGitHub = 'gone' in snapshot ? 'gone' : snapshot.open ? 'open' : 'closed';
  const isEnding = step.name === 'end' || commands.some(({ id }) => id.startsWith('cancel-'));
  const now = new Date().toISOString();
  return updateJournal(store, record, (journal) => {
    enterWorkflow(journal, { id: workflow, isEnding }, isActive(before) ? before.run.workflow : undefined, now);
    enterApproval(journal, approval);
    for (const command of commands)
      enterCommand(journal, { ...command, text: redactor.scrub(command.text ?? '') }, now);
    journal.decision = { step: step.name, status, facts, onGitHub };
    return enteredAt(journal, status.phase);
  });
}

async function noteFailedCi(
  ports: Ports<'store' | 'redactor'>,
  record: IssueRecord,
  { pull, about }: Snapshot,
): Promise<void> {
  const failed = about && 'checks' in about.head ? about.head.checks.filter(({ state }) => state === 'failed') : [];
  if (!pull || failed.length === 0) return;
  const { timeline } = await readJournal(ports.store, record);
  for (const check of failed.slice(0, FAILED_CHECKS_ENTERED)) {
    if (timeline.some(({ id }) => id === ciRunId(pull.headSha, check))) continue;
    await saveFailedCi(ports, record, pull.headSha, check, check.needsPerson ?? check.says ?? '');
  }
}

function ciRunId(sha: string, { id }: CiCheck): string {
  return `ci-${sha}-${id}`;
}

export function saveFailedCi(
  { store, redactor }: Ports<'store' | 'redactor'>,
  issue: IssueKey,
  sha: string,
  check: CiCheck,
  log: string,
): Promise<void> {
  const failed = {
    stage: 'verify',
    command: redactor.line(check.name, 200),
    outcome: 'failed',
    passed: false,
  } as const;
  const checks = [{ ...failed, output: cleanOutput(log, redactor) }];
  return saveCheckRun(store, issue, ciRunId(sha, check), { at: new Date().toISOString(), kind: 'ci', sha, checks });
}
