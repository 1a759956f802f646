// What the record makes of work that git has moved: onto a person's commits, or onto the base as it is now.

import { FEATURES } from '../features.ts';
import { branchName } from '../names.ts';
import { addMessage, needsSession } from './conversation.ts';
import type { SyncEvent, Synced } from './events.ts';
import { type Context, type Handlers, on } from './handler.ts';
import { moveHead } from './publishing.ts';
import { type IssueRecord, isActive, type Work } from './record.ts';
import { openSession } from './sessions.ts';
import type { BaseHistory, Change } from './state.ts';
import { markVerified, verifyAgain } from './verification.ts';
import { dueReplay, mayMove, noteLineage } from './withdrawal.ts';

/** The work, while git may still move it as this step set out to. */
export function dueForSync(record: IssueRecord, step: Omit<SyncEvent, 'type'>): Work | false {
  const { work } = record;
  const sha = step.isReplay ? dueReplay(work) : work.delivery.head?.sha;
  return isActive(record) && mayMove(work) && sha === step.sha && record.lastAttempt === step.lastAttempt && work;
}

export const syncHandlers: Handlers<SyncEvent> = {
  'branch-unchanged': on(dueForSync, (work) => endSyncing(work, 'branch-moved')),
  'base-already-merged': on(dueForSync, ({ delivery: { head } }, { base }) => {
    if (head) Object.assign(head, { baseTaken: base, inherited: undefined, failsWithBase: undefined });
  }),
  synced: on(dueForSync, (_, { synced }, context) => takeSynced(context, synced)),
  replayed: on(dueForSync, (_, { synced, history }, { record }) => takeReplayed(record, synced, history)),
  'moved-to-new-branch': on(dueForSync, (_, { synced, history, base }, { record }) => {
    startNewBranch(record, base);
    takeReplayed(record, synced, history);
  }),
  'history-checked': on(dueForSync, (work, { base, lineage, synced }, context) => {
    endSyncing(work, 'base-moved');
    if (lineage) noteLineage(work, base, lineage);
    if (synced) takeSynced(context, synced);
  }),
};

/** There was nothing to move after all. */
function endSyncing(work: Work, cause: Change['cause']): void {
  const { change } = work;
  if (change.state !== 'syncing' || change.cause !== cause) return;
  if (change.verdict) markVerified(work, change.candidate, change.verdict);
  else verifyAgain(work);
}

/** Moves the work onto the branch as it is now. The next workspace is built from there. */
function takeSynced({ record, now }: Context, synced: Synced): void {
  moveHead(record.work, synced.head, now);
  moveWork(record, synced);
}

/** Leaves the branch and its pull request behind. The conversation and the feedback go along. */
function startNewBranch(record: IssueRecord, base: string | undefined): void {
  const { work } = record;
  const { pull } = work.delivery;
  for (const feature of FEATURES) feature.onNewBranch?.(record);
  if (pull) {
    record.earlierPulls.push(pull.number);
    work.replaces = { number: pull.number };
  }
  work.round += 1;
  work.branch = branchName(record.number, work.round);
  work.base = base;
  work.delivery = { state: 'none' };
}

/** Moves work that has no branch yet onto the newest commit of the base. */
function takeReplayed(record: IssueRecord, synced: Synced, history: BaseHistory): void {
  const { work } = record;
  // Nobody has accepted yet how these were settled.
  const unmarked = [...new Set([...work.edits.unmarked, ...(synced.commit?.unmarked ?? [])])];
  work.baseHistory = history;
  work.edits.unpublished = true;
  moveWork(record, synced);
  work.edits.unmarked = unmarked;
  if (synced.commit) return;
  work.change = { state: 'none' };
  const reason = 'Nothing is left of the change: the base branch has all of it already.';
  if (!work.session) work.blocker = { kind: 'no-change', reason };
}

function moveWork(record: IssueRecord, { head, merging, commit, note }: Synced): void {
  const { work } = record;
  const { unpublished, leftOut } = work.edits;
  const { conflicts = [], unmarked = [] } = commit ?? {};
  const parents = merging ? [head, merging] : [head];
  const { result, session } = (unpublished && work.change.candidate) || {};
  const candidate = commit ? { sha: commit.sha, parents, result, session } : { sha: head, parents: [] };

  record.lastAttempt += 1;
  delete work.attempt;
  work.change = conflicts.length > 0 ? { state: 'none' } : { state: 'verifying', candidate };
  work.edits = { unpublished: unpublished && commit !== undefined, merging, conflicts, unmarked, leftOut };
  work.startingCommit = { attempt: record.lastAttempt, base: head, bundle: commit?.bundle };
  // What Control had to say of the old head no longer holds.
  work.messages = work.messages.filter(({ kind, seen }) => seen || (kind !== 'note' && kind !== 'ci'));
  if (!needsSession(work)) delete work.session;

  addMessage(work, { id: note, kind: 'note', by: 'Control', wakes: conflicts.length > 0 });
  if (conflicts.length > 0 && !work.session) openSession(record, work, 'conflict');
}
