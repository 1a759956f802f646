import { FEATURES, featuresOf, isPreparing } from '../features.ts';
import type { Command } from '../messages.ts';
import { noteMergeChecks, receiptOf } from '../pull/after-merge.ts';
import type { PullFacts } from '../pull/facts.ts';
import type { Snapshot } from '../snapshot.ts';
import { takeCommand } from './acknowledgements.ts';
import { isApproved, judgeLabels } from './approve.ts';
import { needsSession } from './conversation.ts';
import type { IntakeEvent } from './events.ts';
import { takeFeedback } from './feedback.ts';
import { always, type Context, type Handlers, on } from './handler.ts';
import { notePullState, watchHead } from './pull-events.ts';
import { type IssueRecord, isActive } from './record.ts';
import { expire } from './retention.ts';
import { canResume, stopRun } from './run.ts';
import { causeOfUnseen, openSession } from './sessions.ts';
import { budgetBlocker } from './spend.ts';
import { carryOut, readComment } from './steering.ts';
import { blockIfWithdrawn, dueReplay, noteLineage } from './withdrawal.ts';
import { noteDismissals, refuseCommands } from './without-run.ts';

const ISSUE_CLOSED = 'The Issue was closed.';
const TERMINATED =
  "Its workflow was terminated in Temporal, the service that runs Control's jobs, or lost with its database.";

export const intakeHandlers: Handlers<IntakeEvent> = {
  observed: on(
    // A newer reading or approval may have come between.
    (record, { basis }) => basisOf(record) === basis,
    (_, reading, context) => observe(context, reading),
  ),
  'approved-by-api': on(always, (record, { approval }) => (record.apiApproval = approval)),
  'issue-closed': on(isActive, (_, __, { record }) => stopRun(record, 'closed', ISSUE_CLOSED)),
  'status-shown': on(always, (record, { shown }) => Object.assign(record.shown, shown)),
  'files-expired': on((record) => !isActive(record) && record, expire),
};

/** The approvals that a reading of GitHub starts from. */
export function basisOf({ run, apiApproval }: IssueRecord): string {
  return `${run.approval} ${apiApproval?.id}`;
}

/** Brings the record up to date with GitHub and with operators' commands. Doing it twice changes nothing more. */
function observe(context: Context, { snapshot, commands, workflow }: IntakeEvent & { type: 'observed' }): void {
  const { record, settings, now } = context;
  if ('gone' in snapshot) {
    stopRun(record, 'gone', snapshot.gone);
    return;
  }
  record.repo = snapshot.repo;
  if (!snapshot.subject || record.adopted) notePullState(context, snapshot);
  const receipt = receiptOf(record);
  if (receipt && snapshot.mergeChecks) noteMergeChecks(receipt, snapshot.mergeChecks, settings, now);
  if (isActive(record) && record.run.workflow !== workflow) stopRun(record, 'terminated', TERMINATED);
  if (snapshot.open) judgeLabels(context, snapshot, workflow);
  for (const feature of featuresOf(record)) feature.onComments?.(record, snapshot.comments, commands);

  noteDismissals(record, commands);
  if (!snapshot.open) stopRun(record, 'closed', ISSUE_CLOSED);
  else if (!isApproved(snapshot)) stopRun(record, 'unlabelled', 'The label was removed.');
  if (snapshot.open && isApproved(snapshot) && canResume(record.run)) followRun(context, snapshot, commands, workflow);
  else refuseCommands(record, snapshot, settings);
}

function followRun(context: Context, snapshot: Snapshot, commands: Command[], workflow: string): void {
  const { record, now } = context;
  const { work } = record;
  const { pull, about } = snapshot;
  const hadSession = work.session !== undefined;
  if (pull && about && pull.number === work.delivery.pull?.number) {
    noteLineage(work, pull.base, about.lineage);
    watchHead(context, pull, about);
    takeFeedback(record, about);
  }
  const steering = { record, workflow, head: pull?.headSha, now };
  for (const comment of snapshot.comments) {
    if (isActive(record) && featuresOf(record).some((feature) => feature.delaysComment?.(work, comment))) break;
    readComment(steering, comment);
  }
  for (const command of commands) if (takeCommand(record, command)) work.note = carryOut(steering, command);
  // They are commits of the default branch.
  if (snapshot.dependencies && !work.base) work.requires = snapshot.dependencies.commits;
  if (!isActive(record)) return;

  for (const feature of featuresOf(record)) feature.onObserved?.(context, snapshot);
  blockIfWithdrawn(work);
  if (!work.blocker && !isPreparing(work) && !dueReplay(work)) openDueSessions(context, about, hadSession);
}

function openDueSessions(context: Context, about: PullFacts | undefined, hadSession: boolean): void {
  const { record, settings, now } = context;
  const { work } = record;
  if (!hadSession && FEATURES.some((feature) => feature.delaysCoordinator?.(context))) delete work.session;
  // Messages may have arrived while the work was blocked.
  else if (!work.session && needsSession(work)) openSession(record, work, causeOfUnseen(work));
  for (const feature of featuresOf(record)) feature.onOpenSessions?.(context);
  if (!work.session) return;

  const isWholeReview = about?.feedback.length && about.feedback.every(({ isVerdict }) => isVerdict);
  if (!hadSession && work.session.cause === 'feedback' && !isWholeReview)
    work.session.gathersUntil = now + settings.pull_requests.gather;
  work.blocker ??= budgetBlocker(record, work.session.number, settings);
}
