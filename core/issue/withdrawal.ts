// A base branch has lost commits to a force push: how the record notes that, and the rules that follow from it.

import { short } from '../names.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { withdrawnReason } from '../wording/withdrawal.ts';
import { unblock } from './blockers.ts';
import type { IssueRecord, Work } from './record.ts';
import type { BaseHistory, Lineage } from './state.ts';
import { verifyAgain } from './verification.ts';

const REMEMBERED_COMMITS = 20;

/** Every commit that the record knows to have been on the base. An older record has only what follows its history. */
export function knownBaseCommits({ work: { baseHistory, delivery }, receipts }: IssueRecord): string[] {
  return [
    ...(baseHistory ? [...baseHistory.earlier, baseHistory.tip] : []),
    ...[delivery.verdict?.policyFrom, delivery.head?.mergeResult?.base, delivery.head?.baseTaken],
    ...receipts.map(({ onBase, mergeSha }) => onBase && mergeSha),
  ].flatMap((commit) => commit || []);
}

export function withTip(known: BaseHistory | undefined, branch: string, tip: string, earlier: string[]): BaseHistory {
  return { branch, tip, earlier: [...new Set([...(known?.earlier ?? []), ...earlier])].slice(-REMEMBERED_COMMITS) };
}

/** A person may also mend it themselves, by rebasing the branch or by putting the commit back. */
export function noteLineage(work: Work, base: string, { history, withdrawn }: Lineage): void {
  const { delivery } = work;
  work.baseHistory = history;
  if (withdrawn && delivery.state !== 'none') delivery.withdrawn = { ...delivery.withdrawn, commit: withdrawn, base };
  if (withdrawn || !delivery.withdrawn) return;
  delete delivery.withdrawn;
  unblock(work, 'history-mended');
  // The blocker for its failed checks was replaced by this one, and checking again brings that back.
  if (work.change.state === 'failed-checks' && !work.session && !work.blocker) verifyAgain(work);
}

/** Whether git may move the work. It may not while a push is under way, or while there are edits that no commit holds. */
export function mayMove({ change, edits, session }: Work): boolean {
  return change.state !== 'publishing' && (!edits.unpublished || (!session && change.state !== 'none'));
}

/** Edits that no commit holds yet could not be taken to the new branch, so their session goes first. */
export function blockIfWithdrawn(work: Work): void {
  const { withdrawn } = work.delivery;
  if (withdrawn && !withdrawn.retried && mayMove(work))
    work.blocker = { kind: 'withdrawn', reason: withdrawnReason(work, withdrawn) };
}

export function acceptNewBranch(work: Work): void {
  if (work.blocker?.kind !== 'withdrawn') return;
  unblock(work, 'retry');
  if (work.delivery.withdrawn) work.delivery.withdrawn.retried = true;
}

/** The commit to replay, when that is the next thing to do. */
export function dueReplay(work: Work): string | undefined {
  const { change, delivery } = work;
  const isDue = (change.cause === 'base-moved' || delivery.withdrawn?.retried) && mayMove(work);
  return isDue ? (change.candidate ?? delivery.head)?.sha : undefined;
}

/** Before anything else, so that an Issue never has two open pull requests. */
export function closeReplacedPull({ record: { work } }: Facts): Decision | undefined {
  if (!work.replaces || work.replaces.closed) return undefined;
  const reason = `Closing pull request ${work.replaces.number}, as the change continues on ${work.branch}.`;
  return { step: { name: 'sync', sha: work.startingCommit?.base ?? '', aim: 'close' }, phase: 'verifying', reason };
}

/** GitHub still offers its merge button, to people who may never look at the Issue. */
export function warnOnPull({ record: { work } }: Facts): Decision | undefined {
  const { withdrawn, pull, head } = work.delivery;
  if (!withdrawn || withdrawn.told || !pull || !head || (work.session && !work.blocker)) return undefined;
  const reason = withdrawnReason(work, withdrawn);
  return { step: { name: 'sync', sha: head.sha, aim: 'warn' }, phase: 'verifying', reason };
}

export function replayOnBase({ record: { work } }: Facts): Decision | undefined {
  const sha = dueReplay(work);
  if (!sha) return undefined;
  const reason = `Replaying ${short(sha)} on the base branch as it is now.`;
  return { step: { name: 'sync', sha, aim: 'replay' }, phase: 'verifying', reason };
}

/** Even with no blocker, nothing is added to such a branch, and it is not merged. */
export function keepWithdrawnOut({ record: { work } }: Facts): Decision | undefined {
  const { withdrawn } = work.delivery;
  return withdrawn && needsYou('withdrawn', withdrawnReason(work, withdrawn));
}
