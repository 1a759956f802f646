import { short } from '../names.ts';
import type { Budget } from '../settings.ts';
import { describeCheck } from '../wording/checks.ts';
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
  const { sha, checks, onBase } = found;
  const failed = checks.find((check) => !check.passed);
  work.verdict = { ...found, leftOut: work.leftOut, passed: !failed };
  if (!failed) Object.assign(work, { repairs: 0, failsOnBase: undefined });
  if (!failed || work.session) return;

  // A failure on the base is often the very bug, so it gets one repair.
  const isInherited = onBase?.isSameFailure && work.repairs > 0 && work.failsOnBase === failed.command;
  work.failsOnBase = onBase?.passed === false ? failed.command : undefined;
  if (!isInherited && work.repairs < budget.repairs) {
    work.repairs += 1;
    openSession(record, work, 'repair');
    return;
  }
  const tries = `${plural(work.repairs, 'repair')}${isInherited ? '' : ' (budget.repairs)'}`;
  const how = onBase?.isSameFailure ? ' in the same way, so the change may not be the cause' : '';
  const baseToo = onBase?.passed === false ? ` The base (${short(onBase.sha)}) fails it too${how}.` : '';
  const reason = `Verification of ${short(sha)} still fails after ${tries}: ${describeCheck(failed)}.${baseToo}`;
  work.hold = { kind: 'unverified', reason, output };
}
