import { parseCommand } from '../commands.ts';
import { approveHead, followRoute, readOutcomeCommands } from '../contract/observe-contract.ts';
import { withProfile } from '../contract/profile.ts';
import { advanceGraph, keepsCoordinatorWaiting } from '../graph/advance.ts';
import { activeGraph } from '../graph/state.ts';
import { approveNode, orderNode, retryNodes } from '../graph/steer.ts';
import type { Order } from '../messages.ts';
import { noteMergeChecks, receiptOf } from '../pull/receipt.ts';
import type { Settings } from '../settings.ts';
import type { Comment, Gone, Snapshot } from '../snapshot.ts';
import { judgeLabels } from './approve.ts';
import { notePullState, takeFeedback, watchHead } from './observe-pull.ts';
import { type IssueRecord, isLive, type Run, type RunEnd, type Work } from './record.ts';
import { causeOfUnseen, hasUnseenOrder, openSession } from './sessions.ts';
import { budgetHold } from './spend.ts';
import { addMessage, allowPath, awaitsReply, canResume, resumeWork } from './steer.ts';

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
    endRun(record, { kind: 'terminated', reason: 'Its workflow was terminated in Temporal.' });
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
  const steering = { record, run, work, workflow, now };
  const { session } = work;
  const { pull, about } = snapshot;
  if (pull && about && pull.number === work.pull?.number) {
    watchHead(work, pull, about);
    takeFeedback(record, run, work, about);
  }
  for (const comment of snapshot.comments) readComment(steering, comment);
  for (const order of orders.filter(({ id }) => !record.orders.includes(id))) {
    obey(steering, order);
    record.orders = [...record.orders, order.id].slice(-REMEMBERED_ORDERS);
  }
  if (snapshot.dependencies) work.requires = snapshot.dependencies.commits;
  const { budget } = withProfile(settings, run);
  if (!run.end) followRoute(record, work, snapshot, budget, now);
  if (run.end || work.hold || work.planning) return;
  // Whatever lifted a hold, what arrived during it is still owed a session.
  const mustWait = keepsCoordinatorWaiting(record, work, budget);
  if (mustWait && !session) delete work.session;
  else if (!work.session && hasUnseenOrder(work)) openSession(record, work, causeOfUnseen(work));
  advanceGraph(record, work, budget);
  if (!session && work.session?.cause === 'feedback') work.session.gathersUntil = now + settings.pull_requests.gather;
  if (work.session) {
    const hold = budgetHold(record, work.session.number, budget);
    if (hold) work.hold = hold;
  }
}

export function isApproved(snapshot: Snapshot): boolean {
  return snapshot.labelings.some((labeling) => labeling.trusted);
}

export function commentId(comment: Comment): string {
  return comment.inReview ?? `comment-${comment.id}`;
}

/** An end that only a new label can undo stays as it is, so that no retry gets past it. */
function endRun({ run }: IssueRecord, end: RunEnd): void {
  if (run && canResume(run)) run.end = end;
}

interface Steering {
  record: IssueRecord;
  run: Run;
  work: Work;
  workflow: string;
  now: number;
}

function readComment(steering: Steering, comment: Comment): void {
  const { record, run, work } = steering;
  if (!markRead(work, comment) || !comment.trusted) return;

  const approvedAt = record.approvals.find(({ eventId }) => eventId === run.approval)?.at ?? comment.at;
  const beforeApproval = Date.parse(comment.at) < Date.parse(approvedAt);
  const command = parseCommand(comment.body);
  const { by } = comment;
  const id = commentId(comment);
  if (command) work.note = command.name === 'unknown' && !beforeApproval ? notUnderstood(by) : undefined;
  if (command?.name === 'allow') {
    // What was allowed for an earlier pull request is not allowed for this one.
    if (!beforeApproval || work.round === 1) allowPath(work, command.path, by);
  } else if (command?.name === 'approve') {
    const { subject } = command;
    const isCommit = /^[0-9a-f]{7,64}$/.test(subject) && !activeGraph(work);
    if (!beforeApproval)
      work.note = isCommit
        ? approveHead(work, subject, comment)
        : approveNode(work, subject, by, Date.parse(comment.at));
  } else if (command?.name === 'outcome') {
    if (comment.onPull) work.note = 'Outcome commands go on the Issue, which is the only record.';
  } else if (command && (command.name !== 'tell' || command.node)) {
    if (command.name !== 'unknown' && !beforeApproval)
      obey(steering, { id, name: command.name, by, node: command.node });
  } else if (!beforeApproval && (command || (!run.end && !comment.bot && awaitsReply(work)))) {
    obey(steering, { id, name: 'tell', by });
  } else addMessage(work, { id, kind: 'comment', by, wakes: false });
}

/** False for one that was read before. A draft review's comments appear late, so those have no cursor. */
function markRead(work: Work, { id, onPull, inReview }: Comment): boolean {
  if (inReview) return !work.reviewCommands.includes(inReview) && work.reviewCommands.push(inReview) > 0;
  const cursor = onPull ? 'lastPullComment' : 'lastComment';
  if (id <= work[cursor]) return false;
  work[cursor] = id;
  return true;
}

function notUnderstood(by: string): string {
  return `A command from ${by} was not understood. There are: stop, retry, tell TEXT, allow PATH, approve NODE|SHA and outcome.`;
}

function obey({ record, run, work, workflow, now }: Steering, order: Order): void {
  const { id, name, by } = order;
  if (order.node !== undefined) {
    work.note = orderNode(work, order);
    return;
  }
  if (name === 'stop') {
    run.end = { kind: 'ordered', reason: `Stopped by ${by}.` };
    return;
  }
  if (name === 'tell') addMessage(work, { id, kind: 'comment', by, wakes: true });
  // Words for a stopped run are kept for the retry; they do not undo the stop.
  if (name === 'tell' && run.end) return;
  const interrupted = run.end !== undefined;
  delete run.end;
  run.workflow = workflow;
  if (work.head) work.head.since = now;
  if (name === 'retry') retryNodes(work);
  resumeWork(record, work, interrupted);
}
