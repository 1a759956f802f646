import { short } from '../names.ts';
import type { Budget } from '../settings.ts';
import { plural } from '../wording/text.ts';
import type { IssueRecord } from './record.ts';
import { openSession } from './sessions.ts';
import type { Verdict, Work } from './work.ts';

export interface Rejection {
  kind: 'protected' | 'rejected';
  reason: string;
}

export function rejectCandidate(work: Work, sha: string, { kind, reason }: Rejection): void {
  work.verdict = { sha, passed: false, checks: [], rejection: reason };
  // A session that a person asked for in the meantime goes ahead, and is told.
  if (!work.session) work.hold = { kind, reason: `${short(sha)} was not published: ${reason}` };
}

export function recordChecks(
  record: IssueRecord,
  work: Work,
  { output, ...found }: Omit<Verdict, 'passed'> & { output: string },
  budget: Budget,
): void {
  const { sha, checks } = found;
  const failed = checks.find((check) => !check.passed);
  work.verdict = { ...found, passed: !failed };
  if (!failed) work.repairs = 0;
  if (!failed || work.session) return;
  if (work.repairs < budget.repairs) {
    work.repairs += 1;
    openSession(record, work, 'repair');
    return;
  }
  const tries = `${plural(work.repairs, 'repair')} (budget.repairs)`;
  const reason = `Verification of ${short(sha)} still fails after ${tries}: ${failed.command} ${failed.outcome}.`;
  work.hold = { kind: 'unverified', reason, output };
}
