import { isMadeByOthers } from '../features.ts';
import { type Remedy, unblock } from './blockers.ts';
import { needsSession } from './conversation.ts';
import type { IssueRecord } from './record.ts';
import { causeOfUnseen, openSession } from './sessions.ts';
import { spendOf } from './spend.ts';
import type { FinishCause, Run, StopCause } from './state.ts';
import { verifyAgain } from './verification.ts';

export function canResume(run: Run): run is Run & { state: 'active' | 'stopped' } {
  return run.state === 'active' || run.state === 'stopped';
}

/** A finished run stays as it is, so that no retry gets past its end. */
export function stopRun(record: IssueRecord, cause: StopCause, reason: string): void {
  const { run } = record;
  if (canResume(run)) record.run = { ...run, state: 'stopped', cause, reason };
}

export function finishRun(record: IssueRecord, cause: FinishCause, reason: string): void {
  const { run } = record;
  if (run.state !== 'unapproved') record.run = { ...run, state: 'finished', cause, reason };
}

/** `workflow` takes charge of it. */
export function resumeRun(record: IssueRecord, workflow: string): void {
  const { run } = record;
  if (canResume(run))
    record.run = { state: 'active', approval: run.approval, agent: run.agent, profile: run.profile, workflow };
}

/** A person wants the work to go on. `isRestart` is true when its run had ended or changed agent. */
export function continueWork(record: IssueRecord, remedy: Remedy, isRestart = false): void {
  const { work } = record;
  const cleared = unblock(work, remedy);
  if (work.blocker) return;
  // A record's copy may have missed the start of an attempt, whose number must not be given again.
  if (cleared?.kind === 'damaged') {
    record.lastAttempt += 1;
    delete work.attempt;
  }
  delete work.delivery.leftForPerson;
  delete work.delivery.head?.failsWithBase;
  work.ciRepairs = 0;
  if (cleared) {
    work.repairs = 0;
    work.failures = 0;
    if (work.session?.after) work.session.after.notBefore = 0;
  }

  if (work.session) {
    // Starting again after a stop is a session of its own, unlike resuming after a crash.
    if (isRestart && spendOf(record, work.session.number)) openSession(record, work, 'retry');
  } else if (needsSession(work)) openSession(record, work, causeOfUnseen(work));
  // The commands may have been mended since, and checking again is free.
  else if (cleared?.kind === 'unverified') verifyAgain(work);
  else if (work.change.state === 'failed-checks') openSession(record, work, 'repair');
  else if (cleared?.result !== undefined && !isMadeByOthers(work)) openSession(record, work, 'retry');
}
