import { short } from '../names.ts';
import { describeCheck } from '../wording/checks.ts';
import { plural } from '../wording/text.ts';
import { addMessage } from './conversation.ts';
import type { VerifyEvent } from './events.ts';
import { type Context, type Handlers, on } from './handler.ts';
import { type IssueRecord, isActive, type Work } from './record.ts';
import { openSession } from './sessions.ts';
import { budgetBlocker } from './spend.ts';
import type { Candidate, Change, Verdict } from './state.ts';

type Verifying = Change & { state: 'verifying' };

/** The change, while this commit waits for its verdict. */
export function awaitingVerdict(record: IssueRecord, { sha }: { sha: string }): Verifying | undefined {
  const { change } = record.work;
  return isActive(record) && change.state === 'verifying' && change.candidate.sha === sha ? change : undefined;
}

export const verifyHandlers: Handlers<VerifyEvent> = {
  'checks-passed': on(
    (record, event) => event.found.checks.every(({ passed }) => passed) && awaitingVerdict(record, event),
    ({ candidate }, { sha, found, requests = [] }, { record, settings }) => {
      const { work } = record;
      markVerified(work, candidate, { ...found, sha, leftOut: work.edits.leftOut, passed: true });
      work.repairs = 0;
      delete work.failsOnBase;
      delete work.hasStrayed;
      // With no budget left for an answer, the reviewer is shown the evidence as it is.
      if (requests.length === 0 || budgetBlocker(record, record.lastSession + 1, settings)) return;
      for (const id of requests) addMessage(work, { id, kind: 'note', by: 'Control', wakes: true });
      if (!work.session) openSession(record, work, 'evidence');
    },
  ),
  'checks-failed': on(awaitingVerdict, ({ candidate }, { sha, found, output }, context) => {
    const { work } = context.record;
    const verdict = { ...found, sha, leftOut: work.edits.leftOut, passed: false } as const;
    work.change = { state: 'failed-checks', candidate, verdict };
    if (!work.session) repairOrBlock(context, verdict, output);
  }),
  'change-rejected': on(
    // A path that was allowed in the meantime calls for another look.
    (record, event) => record.work.allowedPaths.length === event.allowedPaths && awaitingVerdict(record, event),
    ({ candidate }, { sha, kind, reason, paths }, { record }) => {
      const { work } = record;
      const verdict: Verdict<false> = { sha, passed: false, checks: [], rejection: reason };
      work.change = { state: 'failed-checks', candidate, verdict };
      // A session that a person asked for in the meantime goes ahead, and is told.
      if (work.session) return;
      if (kind === 'stray' && !work.hasStrayed) {
        work.hasStrayed = true;
        openSession(record, work, 'repair');
        return;
      }
      const why = `${short(sha)} was not published: ${reason}`;
      work.blocker = kind === 'rejected' ? { kind, reason: why } : { kind: 'protected', reason: why, paths };
    },
  ),
  'verify-blocked': on(awaitingVerdict, (_, { blocker }, { record }) => (record.work.blocker = blocker)),
  'base-rewritten': on(awaitingVerdict, ({ candidate }, _, { record }) => {
    record.work.change = { state: 'syncing', cause: 'base-moved', candidate };
  }),
};

export function markVerified(work: Work, candidate: Candidate, verdict: Verdict<true>): void {
  work.change = { state: work.delivery.verdict?.sha === candidate.sha ? 'published' : 'verified', candidate, verdict };
}

export function verifyAgain(work: Work): void {
  const { candidate } = work.change;
  if (candidate) work.change = { state: 'verifying', candidate };
}

function repairOrBlock({ record, settings }: Context, { sha, checks, onBase }: Verdict, output: string): void {
  const { work } = record;
  const failed = checks.find((check) => !check.passed);
  // A failure on the base is often the very bug, so it gets one repair.
  const isInherited = onBase?.isSameFailure && work.repairs > 0 && work.failsOnBase === failed?.command;
  work.failsOnBase = onBase?.passed === false ? failed?.command : undefined;
  if (!isInherited && work.repairs < settings.budget.repairs) {
    work.repairs += 1;
    openSession(record, work, 'repair');
    return;
  }
  const tries = `${plural(work.repairs, 'repair')}${isInherited ? '' : ' (budget.repairs)'}`;
  const how = onBase?.isSameFailure ? ' in the same way, so the change may not be the cause' : '';
  const baseToo = onBase?.passed === false ? ` The base (${short(onBase.sha)}) fails it too${how}.` : '';
  const what = failed ? `: ${describeCheck(failed)}` : '';
  const reason = `Verification of ${short(sha)} still fails after ${tries}${what}.${baseToo}`;
  work.blocker = { kind: 'unverified', reason, output };
}
