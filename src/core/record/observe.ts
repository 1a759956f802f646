import { parseCommand } from '../commands.ts';
import type { Order } from '../messages.ts';
import type { Settings } from '../settings.ts';
import type { Comment, Gone, Snapshot } from '../snapshot.ts';
import { judgeLabels } from './approve.ts';
import { type IssueRecord, isLive, type Run, type RunEnd, type Work } from './record.ts';
import { budgetHold } from './spend.ts';
import { addMessage, allowPath, awaitsReply, canResume, resumeWork } from './steer.ts';

const REMEMBERED_ORDERS = 200;

export interface Observation {
  snapshot: Snapshot | Gone;
  orders: Order[];
  workflow: string;
  settings: Settings;
}

/** Brings the record up to date with GitHub and with operators' signals. Doing it twice changes nothing more. */
export function observe(record: IssueRecord, { snapshot, orders, workflow, settings }: Observation): void {
  if ('gone' in snapshot) {
    endRun(record, { kind: 'gone', reason: snapshot.gone });
    return;
  }
  record.repo = snapshot.repo;
  followPull(record, snapshot);
  if (isLive(record) && record.run.workflow !== workflow) {
    endRun(record, { kind: 'terminated', reason: 'Its workflow was terminated in Temporal.' });
  }
  if (!snapshot.open) {
    endRun(record, { kind: 'closed', reason: 'The Issue was closed.' });
    return;
  }
  judgeLabels(record, snapshot, settings, workflow);
  if (!isApproved(snapshot)) {
    endRun(record, { kind: 'unlabelled', reason: 'The label was removed.' });
    return;
  }

  const { run, work } = record;
  if (!run || !work || !canResume(run)) return;
  const steering = { record, run, work, workflow };
  for (const comment of snapshot.comments) readComment(steering, comment);
  for (const order of orders.filter(({ id }) => !record.orders.includes(id))) {
    obey(steering, order);
    record.orders = [...record.orders, order.id].slice(-REMEMBERED_ORDERS);
  }
  if (snapshot.dependencies) work.requires = snapshot.dependencies.commits;
  if (!run.end && work.session && !work.hold) {
    const hold = budgetHold(record, work.session.number, settings.budget);
    if (hold) work.hold = hold;
  }
}

export function isApproved(snapshot: Snapshot): boolean {
  return snapshot.labelings.some((labeling) => labeling.trusted);
}

export function commentId(comment: Comment): string {
  return `comment-${comment.id}`;
}

/** An end that only a new label can undo stays as it is, so that no retry gets past it. */
function endRun({ run }: IssueRecord, end: RunEnd): void {
  if (run && canResume(run)) run.end = end;
}

function followPull({ run, work }: IssueRecord, { pull }: Snapshot): void {
  if (!run || !work || !pull) return;
  const { number, url, state } = pull;
  const changed = work.pull?.state !== state;
  work.pull = { number, url, state };
  if (changed && state === 'merged') run.end = { kind: 'merged', reason: `Pull request ${number} was merged.` };
  if (changed && state === 'closed') {
    run.end = { kind: 'pull-closed', reason: `Pull request ${number} was closed without a merge.` };
  }
}

interface Steering {
  record: IssueRecord;
  run: Run;
  work: Work;
  workflow: string;
}

function readComment(steering: Steering, comment: Comment): void {
  const { record, run, work } = steering;
  if (comment.id <= work.lastComment) return;
  work.lastComment = comment.id;
  if (!comment.trusted) return;

  const approvedAt = record.approvals.find(({ eventId }) => eventId === run.approval)?.at ?? comment.at;
  const beforeApproval = Date.parse(comment.at) < Date.parse(approvedAt);
  const command = parseCommand(comment.body);
  const { by } = comment;
  const id = commentId(comment);
  if (command?.name === 'allow') allowPath(work, command.path);
  else if (command && command.name !== 'tell') {
    if (command.name !== 'unknown' && !beforeApproval) obey(steering, { id, name: command.name, by });
  } else if (!beforeApproval && (command || (!run.end && !comment.bot && awaitsReply(work)))) {
    obey(steering, { id, name: 'tell', by });
  } else addMessage(work, { id, kind: 'comment', by, wakes: false });
}

function obey({ record, run, work, workflow }: Steering, { id, name, by }: Order): void {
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
  resumeWork(record, work, interrupted);
}
