import { FEATURES, isPreparing } from '../features.ts';
import type { Command } from '../messages.ts';
import { noteMergeChecks, receiptOf } from '../pull/after-merge.ts';
import type { PullFacts } from '../pull/facts.ts';
import type { Gone, Snapshot } from '../snapshot.ts';
import { isApproved, judgeLabels } from './approve.ts';
import { needsSession } from './conversation.ts';
import type { Context } from './handler.ts';
import { notePullState, takeFeedback, watchHead } from './observe-pull.ts';
import { isActive } from './record.ts';
import { canResume, stopRun } from './run.ts';
import { causeOfUnseen, openSession } from './sessions.ts';
import { budgetBlocker } from './spend.ts';
import { carryOut, readComment } from './steering.ts';
import { blockIfWithdrawn, dueReplay, noteLineage } from './withdrawal.ts';

const REMEMBERED_COMMANDS = 200;

export const ISSUE_CLOSED = 'The Issue was closed.';

export interface Observation {
  snapshot: Snapshot | Gone;
  commands: Command[];
  workflow: string;
}

/** Brings the record up to date with GitHub and with operators' commands. Doing it twice changes nothing more. */
export function observe(context: Context, { snapshot, commands, workflow }: Observation): void {
  const { record, settings, now } = context;
  if ('gone' in snapshot) {
    stopRun(record, 'gone', snapshot.gone);
    return;
  }
  record.repo = snapshot.repo;
  notePullState(context, snapshot);
  const receipt = receiptOf(record);
  if (receipt && snapshot.mergeChecks) noteMergeChecks(receipt, snapshot.mergeChecks, settings, now);
  if (isActive(record) && record.run.workflow !== workflow)
    stopRun(
      record,
      'terminated',
      "Its workflow was terminated in Temporal, the service that runs Control's jobs, or lost with its database.",
    );
  if (snapshot.open) judgeLabels(record, snapshot, settings, workflow);
  for (const feature of FEATURES) feature.onComments?.(record, snapshot.comments);

  if (!snapshot.open) stopRun(record, 'closed', ISSUE_CLOSED);
  else if (!isApproved(snapshot)) stopRun(record, 'unlabelled', 'The label was removed.');
  else if (canResume(record.run)) followRun(context, snapshot, commands, workflow);
}

function followRun(context: Context, snapshot: Snapshot, commands: Command[], workflow: string): void {
  const { record, now } = context;
  const { work } = record;
  const { pull, about } = snapshot;
  const hadSession = work.session !== undefined;
  if (pull && about && pull.number === work.delivery.pull?.number) {
    noteLineage(work, pull.base, about.lineage);
    watchHead(work, pull, about);
    takeFeedback(record, about);
  }
  const steering = { record, workflow, head: pull?.headSha, now };
  for (const comment of snapshot.comments) readComment(steering, comment);
  for (const command of commands.filter(({ id }) => !record.commandIds.includes(id))) {
    carryOut(steering, command);
    record.commandIds = [...record.commandIds, command.id].slice(-REMEMBERED_COMMANDS);
  }
  if (snapshot.dependencies) work.requires = snapshot.dependencies.commits;
  if (!isActive(record)) return;

  for (const feature of FEATURES) feature.onObserved?.(context, snapshot);
  blockIfWithdrawn(work);
  if (!work.blocker && !isPreparing(work) && !dueReplay(work)) openDueSessions(context, about, hadSession);
}

function openDueSessions(context: Context, about: PullFacts | undefined, hadSession: boolean): void {
  const { record, settings, now } = context;
  const { work } = record;
  if (!hadSession && FEATURES.some((feature) => feature.delaysCoordinator?.(context))) delete work.session;
  // Messages may have arrived while the work was blocked.
  else if (!work.session && needsSession(work)) openSession(record, work, causeOfUnseen(work));
  for (const feature of FEATURES) feature.onOpenSessions?.(context);
  if (!work.session) return;

  const isWholeReview = about?.feedback.length && about.feedback.every(({ isVerdict }) => isVerdict);
  if (!hadSession && work.session.cause === 'feedback' && !isWholeReview)
    work.session.gathersUntil = now + settings.pull_requests.gather;
  work.blocker ??= budgetBlocker(record, work.session.number, settings);
}
