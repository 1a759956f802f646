import { followRoute, readOutcomeCommands } from '../contract/observe-contract.ts';
import { withProfile } from '../contract/profile.ts';
import { advanceGraph, keepsCoordinatorWaiting } from '../graph/advance.ts';
import type { Order } from '../messages.ts';
import { noteMergeChecks, receiptOf } from '../pull/receipt.ts';
import type { Settings } from '../settings.ts';
import type { Gone, Snapshot } from '../snapshot.ts';
import { judgeLabels } from './approve.ts';
import { notePullState, takeFeedback, watchHead } from './observe-pull.ts';
import { obey, readComment } from './orders.ts';
import { type IssueRecord, isLive, type RunEnd } from './record.ts';
import { causeOfUnseen, hasUnseenOrder, openSession } from './sessions.ts';
import { budgetHold } from './spend.ts';
import { canResume } from './steer.ts';
import { dueReplay, holdIfWithdrawn, noteLineage } from './withdrawal.ts';

const REMEMBERED_ORDERS = 200;

export interface Observation {
  snapshot: Snapshot | Gone;
  orders: Order[];
  workflow: string;
  settings: Settings;
  now: number;
}

/** Brings the record up to date with GitHub and with operators' signals. Doing it twice changes nothing more. */
export function observe(record: IssueRecord, { snapshot, orders, workflow, settings, now }: Observation): void {
  if ('gone' in snapshot) {
    endRun(record, { kind: 'gone', reason: snapshot.gone });
    return;
  }
  record.repo = snapshot.repo;
  notePullState(record, snapshot, now);
  const receipt = receiptOf(record);
  if (receipt && snapshot.mergeChecks) noteMergeChecks(receipt, snapshot.mergeChecks, settings, now);
  if (isLive(record) && record.run.workflow !== workflow) {
    endRun(record, {
      kind: 'terminated',
      reason: 'Its workflow was terminated in Temporal, or lost with its database.',
    });
  }
  if (snapshot.open) judgeLabels(record, snapshot, settings, workflow);
  readOutcomeCommands(record, snapshot.comments);
  if (!snapshot.open) {
    endRun(record, { kind: 'closed', reason: 'The Issue was closed.' });
    return;
  }
  if (!isApproved(snapshot)) {
    endRun(record, { kind: 'unlabelled', reason: 'The label was removed.' });
    return;
  }

  const { run, work } = record;
  if (!run || !work || !canResume(run)) return;
  const steering = { record, run, work, workflow, head: snapshot.pull?.headSha, now };
  const { session } = work;
  const { pull, about } = snapshot;
  if (pull && about && pull.number === work.pull?.number) {
    noteLineage(work, pull.base, about.lineage);
    watchHead(work, pull, about);
    takeFeedback(record, run, work, about);
  }
  for (const comment of snapshot.comments) readComment(steering, comment);
  for (const order of orders.filter(({ id }) => !record.orders.includes(id))) {
    obey(steering, order);
    record.orders = [...record.orders, order.id].slice(-REMEMBERED_ORDERS);
  }
  if (snapshot.dependencies) work.requires = snapshot.dependencies.commits;
  const ownSettings = withProfile(settings, run);
  const { budget } = ownSettings;
  if (!run.end) followRoute(record, work, snapshot, ownSettings, now);
  if (!run.end) holdIfWithdrawn(work);
  if (run.end || work.hold || work.planning || dueReplay(work)) return;
  // Whatever lifted a hold, what arrived during it is still owed a session.
  const mustWait = keepsCoordinatorWaiting(record, work, budget);
  if (mustWait && !session) delete work.session;
  else if (!work.session && hasUnseenOrder(work)) openSession(record, work, causeOfUnseen(work));
  advanceGraph(record, work, budget);
  const isWhole = about?.feedback.length && about.feedback.every(({ isVerdict }) => isVerdict);
  if (!session && work.session?.cause === 'feedback' && !isWhole)
    work.session.gathersUntil = now + settings.pull_requests.gather;
  if (work.session) {
    const hold = budgetHold(record, work.session.number, budget);
    if (hold) work.hold = hold;
  }
}

export function isApproved(snapshot: Snapshot): boolean {
  return snapshot.labelings.some((labeling) => labeling.trusted);
}

/** An end that only a new label can undo stays as it is, so that no retry gets past it. */
function endRun({ run }: IssueRecord, end: RunEnd): void {
  if (run && canResume(run)) run.end = end;
}
