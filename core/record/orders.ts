import { parseCommand } from '../commands.ts';
import { approveHead } from '../contract/observe-contract.ts';
import { activeGraph } from '../graph/state.ts';
import { approveNode, orderNode, retryNodes } from '../graph/steer.ts';
import type { Order } from '../messages.ts';
import type { Comment } from '../snapshot.ts';
import { approvePush, waitingPush } from './push-approval.ts';
import { approvalOf, type IssueRecord, type Run } from './record.ts';
import { addMessage, allowPath, awaitsReply, resumeWork } from './steer.ts';
import { acceptNewBranch, dueReplay } from './withdrawal.ts';
import type { Work } from './work.ts';

// What people's comments and operators' orders do to a run.

export function commentId(comment: Comment): string {
  return comment.inReview ?? `comment-${comment.id}`;
}

interface Steering {
  record: IssueRecord;
  run: Run;
  work: Work;
  workflow: string;
  /** Of the pull request, as GitHub has it. */
  head: string | undefined;
  now: number;
}

export function readComment(steering: Steering, comment: Comment): void {
  const { record, run, work } = steering;
  if (!markRead(work, comment) || !comment.trusted) return;

  const approvedAt = approvalOf(record)?.at ?? comment.at;
  const beforeApproval = Date.parse(comment.at) < Date.parse(approvedAt);
  const command = parseCommand(comment.body);
  const { by } = comment;
  const id = commentId(comment);
  if (command) work.note = command.name === 'unknown' && !beforeApproval ? notUnderstood(by) : undefined;
  if (command?.name === 'allow') {
    // What was allowed for an earlier pull request is not allowed for this one.
    if (!beforeApproval || work.round === 1) allowPath(work, command.path, by);
  } else if (command?.name === 'approve') {
    if (!beforeApproval) work.note = approve(steering, command.subject, comment);
  } else if (command?.name === 'outcome') {
    if (comment.onPull) work.note = 'Outcome commands go on the Issue, which is the only record.';
  } else if (command && (command.name !== 'tell' || command.node)) {
    if (command.name !== 'unknown' && !beforeApproval)
      obey(steering, { id, name: command.name, by, node: command.node });
  } else if (!beforeApproval && (command || (!run.end && !comment.bot && awaitsReply(work)))) {
    obey(steering, { id, name: 'tell', by });
  } else addMessage(work, { id, kind: 'comment', by, wakes: false });
}

/** The subject is a commit that waits to be pushed, the head of a material change, or a node. Returns why not. */
function approve({ work, head }: Steering, subject: string, comment: Comment): string | undefined {
  const isCommit = /^[0-9a-f]{7,64}$/.test(subject) && !activeGraph(work);
  const waiting = waitingPush(work);
  const isHead = isCommit && [head, work.head?.sha].some((sha) => sha !== waiting && sha?.startsWith(subject));
  if (waiting && !isHead) return approvePush(work, waiting, subject, comment);
  return isCommit
    ? approveHead(work, head, subject, comment)
    : approveNode(work, subject, comment.by, Date.parse(comment.at));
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

export function obey({ record, run, work, workflow, now }: Steering, order: Order): void {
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
  if (name === 'retry') {
    retryNodes(work);
    delete work.planAsked;
    acceptNewBranch(work);
  }
  if (work.withdrawn && dueReplay(work)) Object.assign(work, { hold: undefined, repairs: 0, ciRepairs: 0 });
  else resumeWork(record, work, interrupted);
}
