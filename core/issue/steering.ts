// What people's comments and operators' commands do to a run.

import { parseCommand } from '../commands.ts';
import { FEATURES, isMadeByOthers } from '../features.ts';
import type { Command } from '../messages.ts';
import { short } from '../names.ts';
import type { Comment } from '../snapshot.ts';
import { clears, unblock } from './blockers.ts';
import { addMessage } from './conversation.ts';
import { approvePush, waitingPush } from './publishing.ts';
import { approvalOf, type IssueRecord, isActive, type Work } from './record.ts';
import { continueWork, resumeRun, stopRun } from './run.ts';
import { verifyAgain } from './verification.ts';
import { acceptNewBranch, dueReplay } from './withdrawal.ts';

export function commentId(comment: Comment): string {
  return comment.inReview ?? `comment-${comment.id}`;
}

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
    if (comment.onPull) work.note = 'Comment /control outcome on the Issue, not on the pull request.';
  } else if (command && (command.name !== 'tell' || command.node)) {
    if (command.name !== 'unknown' && !beforeApproval)
      carryOut(steering, { id, name: command.name, by, node: command.node });
  } else if (!beforeApproval && (command || (isActive(record) && !comment.bot && awaitsReply(work)))) {
    carryOut(steering, { id, name: 'tell', by });
  } else addMessage(work, { id, kind: 'comment', by, wakes: false });
}

function awaitsReply({ blocker, session }: Work): boolean {
  return blocker ? clears('reply', blocker) : session !== undefined;
}

function allowPath(work: Work, path: string, by: string): void {
  if (!work.allowedPaths.some((allowed) => allowed.path === path)) work.allowedPaths.push({ path, by });
  if (unblock(work, 'allow')) verifyAgain(work);
}

/** The subject is a commit that waits to be pushed, the head, or something of a feature's. Returns why not. */
function approve({ record: { work }, head }: Steering, subject: string, comment: Comment): string | undefined {
  const { delivery } = work;
  const { by, bot, at } = comment;
  const isCommit = /^[0-9a-f]{7,64}$/.test(subject) && !isMadeByOthers(work);
  const waiting = waitingPush(work);
  const sha = [head, delivery.head?.sha].find((each) => each !== waiting && each?.startsWith(subject));
  if (!isCommit && !waiting)
    return FEATURES.map((feature) => feature.onApproveCommand?.(work, subject, comment)).find(Boolean);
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

function notUnderstood(by: string): string {
  return `A command from ${by} was not understood. There are: stop, retry, tell TEXT, allow PATH, approve NODE|SHA and outcome.`;
}

export function carryOut({ record, workflow, now }: Steering, command: Command): void {
  const { work } = record;
  const { id, name, by } = command;
  if (command.node !== undefined) {
    work.note = FEATURES.map((feature) => feature.onNodeCommand?.(work, command)).find(Boolean);
    return;
  }
  if (name === 'stop') {
    stopRun(record, 'command', `Stopped by ${by}.`);
    return;
  }
  const isRestart = !isActive(record);
  if (name === 'tell') addMessage(work, { id, kind: 'comment', by, wakes: true });
  // A message for a stopped run is kept for the retry. It does not undo the stop.
  if (name === 'tell' && isRestart) return;
  resumeRun(record, workflow);
  if (work.delivery.head) work.delivery.head.since = now;
  if (name === 'retry') {
    for (const feature of FEATURES) feature.onRetry?.(work);
    acceptNewBranch(work);
  }
  if (work.delivery.withdrawn && dueReplay(work)) {
    // Git goes first, so no session is opened.
    unblock(work, name);
    work.repairs = 0;
    work.ciRepairs = 0;
  } else continueWork(record, name, isRestart);
}
