// What people's comments and operators' commands do to a run.

import { type CommentCommand, hasMisplacedCommand, parseCommand } from '../commands.ts';
import { awaitsPerson, FEATURES, isMadeByOthers } from '../features.ts';
import type { Command } from '../messages.ts';
import { short } from '../names.ts';
import { isRemark } from '../remarks.ts';
import type { Comment } from '../snapshot.ts';
import { acknowledgeCommand, commentId } from './acknowledgements.ts';
import type { Approver } from './action.ts';
import { clears, unblock } from './blockers.ts';
import { addMessage, type MessageContext } from './conversation.ts';
import { approvePush, waitingPush } from './publishing.ts';
import { approvalOf, type IssueRecord, isActive, type Work } from './record.ts';
import { continueWork, resumeRun, stopRun } from './run.ts';
import { verifyAgain } from './verification.ts';
import { acceptNewBranch, dueReplay } from './withdrawal.ts';

const MISPLACED = 'A command counts only at the very start of a comment, and is written like /control retry.';
const BEFORE_THE_LABEL = 'It was written before the label was added.';

interface Steering {
  record: IssueRecord;
  workflow: string;
  /** Of the pull request, as GitHub has it. The record may not have caught up. */
  head: string | undefined;
  now: number;
}

export function readComment(steering: Steering, comment: Comment): void {
  const { record } = steering;
  const { work } = record;
  const { by, at, body, context } = comment;
  if (!markRead(work, comment)) return;
  if (comment.isOutsiders) work.withheld = { ...work.withheld, outsiders: (work.withheld?.outsiders ?? 0) + 1 };
  if (!comment.trusted || record.refusedCommands?.includes(commentId(comment))) return;
  const isEarly = Date.parse(at) < Date.parse(approvalOf(record)?.at ?? at);
  // What was allowed for an earlier pull request is not allowed for this one.
  const isForEarlierPull = isEarly && work.round > 1 && Date.parse(at) <= Date.parse(work.after ?? at);
  const command = parseCommand(body);
  const id = commentId(comment);

  if (command && !(isEarly && command.name === 'tell' && !command.node)) {
    if (isForEarlierPull) return;
    const isTooEarly = isEarly && command.name !== 'allow' && command.name !== 'outcome';
    const refusal = isTooEarly ? BEFORE_THE_LABEL : obey(steering, command, comment);
    work.note = isEarly ? undefined : refusal;
    acknowledgeCommand(record, comment, refusal);
    return;
  }
  // On a pull request it is feedback, and has been taken as that.
  const isMessage = command !== undefined || !comment.onPull;
  const isReply = !isEarly && isActive(record) && !comment.bot && awaitsReply(work, body);
  // Such a pull request has no task that would start a session.
  const wakes = command !== undefined && record.adopted !== undefined;
  if (isMessage && isReply) carryOut(steering, { id, name: 'tell', by }, context);
  else if (isMessage) addMessage(work, { id, kind: 'comment', by, context, wakes });
  if (!isForEarlierPull && (command || hasMisplacedCommand(body)))
    acknowledgeCommand(record, comment, command ? undefined : MISPLACED);
}

/** Returns why not. */
function obey(steering: Steering, command: CommentCommand, comment: Comment): string | undefined {
  const { record } = steering;
  const { by, onPull, inReview, context } = comment;
  switch (command.name) {
    case 'unknown':
      return `A command from ${by} was not understood. There are: stop, retry, tell TEXT, allow PATH, approve plan|NODE|SHA and outcome.`;
    case 'allow':
      return allowPath(record.work, command.path, by);
    case 'approve':
      return approve(steering, command.subject, { by, bot: comment.bot, at: comment.at, comment: comment.id });
    case 'outcome':
      if (record.adopted) return "Control records no outcome for someone else's pull request.";
      return onPull || inReview ? 'Comment /control outcome on the Issue, not on the pull request.' : undefined;
    default:
      return carryOut(steering, { id: commentId(comment), name: command.name, by, node: command.node }, context);
  }
}

function awaitsReply(work: Work, body: string): boolean {
  const { blocker, session } = work;
  if (blocker) return clears('reply', blocker);
  return (session !== undefined || awaitsPerson(work) !== undefined) && !isRemark(body);
}

function allowPath(work: Work, path: string, by: string): undefined {
  if (!work.allowedPaths.some((allowed) => allowed.path === path)) work.allowedPaths.push({ path, by });
  if (unblock(work, 'allow')) verifyAgain(work);
}

/** The subject is a commit that waits to be pushed, the head, or something of a feature's. Returns why not. */
function approve({ record, head }: Steering, subject: string, approver: Approver): string | undefined {
  const { work } = record;
  const { delivery } = work;
  const { by, bot, at } = approver;
  const isCommit = /^[0-9a-f]{7,64}$/.test(subject) && !isMadeByOthers(work);
  const waiting = waitingPush(work);
  const sha = [head, delivery.head?.sha].find((each) => each !== waiting && each?.startsWith(subject));
  if (!isCommit && !waiting)
    return FEATURES.map((feature) => feature.onApproveCommand?.(record, subject, approver)).find(Boolean);
  if (bot) return `${by} is a bot, and only a person's approval counts.`;
  if (waiting && !(isCommit && sha)) return approvePush(work, waiting, subject, by);
  if (!sha || delivery.state === 'none')
    return `${by} approved ${short(subject)}, but the head is ${head ? short(head) : 'not published yet'}.`;
  delivery.approved = { sha, by, at };
  return undefined;
}

/** False for one that was read before. A draft review's comments appear late, so those have no cursor. */
function markRead(work: Work, { id, onPull, inReview }: Comment): boolean {
  if (inReview) return !work.reviewCommands.includes(inReview) && work.reviewCommands.push(inReview) > 0;
  const cursor = onPull ? 'lastPullComment' : 'lastComment';
  if (id <= work[cursor]) return false;
  work[cursor] = id;
  return true;
}

/** Returns why not. */
export function carryOut(steering: Steering, command: Command, context?: MessageContext): string | undefined {
  const { record, workflow, now } = steering;
  const { work } = record;
  const { id, name, by, subject = '', at = '', version } = command;
  if (name === 'dismiss') return undefined;
  if (name === 'allow') return allowPath(work, subject, by);
  if (name === 'approve') return approve(steering, subject, { by, at, version });
  if (command.node !== undefined)
    return FEATURES.map((feature) => feature.onNodeCommand?.(work, command)).find(Boolean);
  if (name === 'stop') return void stopRun(record, 'command', `Stopped by ${by}.`);
  const isRestart = !isActive(record);
  if (name === 'tell') addMessage(work, { id, kind: 'comment', by, context, wakes: true });
  // A message for a stopped run is kept for the retry. It does not undo the stop.
  if (name === 'tell' && isRestart) return undefined;
  resumeRun(record, workflow);
  if (work.delivery.head) work.delivery.head.since = now;
  const isIdle = !isRestart && !work.blocker && !work.session;
  if (name === 'retry') {
    for (const feature of FEATURES) feature.onRetry?.(work);
    if (record.adopted && work.blocker?.kind === 'withdrawn')
      return "Control does not replace someone else's branch. Rebase it.";
    acceptNewBranch(work);
  }
  if (work.delivery.withdrawn && dueReplay(work)) {
    // Git goes first, so no session is opened.
    unblock(work, name);
    work.repairs = 0;
    work.ciRepairs = 0;
  } else continueWork(record, name, isRestart);
  return name === 'retry' && isIdle ? awaitsPerson(work) : undefined;
}
