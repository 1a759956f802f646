// What the record makes of a base branch that has lost commits to a force push.
import { dropChallenge } from '../contract/challenge.ts';
import { outcomeOf } from '../contract/outcome.ts';
import { branchName } from '../names.ts';
import { withdrawnReason } from '../wording/withdrawal.ts';
import { mayMove } from './branch.ts';
import type { IssueRecord } from './record.ts';
import type { BaseHistory, Work } from './work.ts';

const REMEMBERED_COMMITS = 20;

/** What git says of a published commit and its base. */
export interface Lineage {
  history: BaseHistory;
  /** The newest commit in it that was force-pushed off the base. */
  withdrawn?: string | undefined;
}

/** Every commit that the record knows to have been on the base. An older record has only what follows its history. */
export function knownBaseCommits({ work, receipts }: IssueRecord): string[] {
  const { baseHistory, published, head } = work ?? {};
  return [
    ...(baseHistory ? [...baseHistory.earlier, baseHistory.tip] : []),
    ...[published?.policyFrom, head?.combined?.base, head?.baseTaken],
    ...receipts.map(({ onBase, mergeSha }) => onBase && mergeSha),
  ].flatMap((commit) => commit || []);
}

export function withTip(known: BaseHistory | undefined, branch: string, tip: string, earlier: string[]): BaseHistory {
  return { branch, tip, earlier: [...new Set([...(known?.earlier ?? []), ...earlier])].slice(-REMEMBERED_COMMITS) };
}

/** A person may also mend it themselves, by rebasing the branch or by putting the commit back. */
export function noteLineage(work: Work, base: string, { history, withdrawn }: Lineage): void {
  work.baseHistory = history;
  if (withdrawn) {
    work.withdrawn = { ...work.withdrawn, commit: withdrawn, base };
    return;
  }
  if (!work.withdrawn) return;
  delete work.withdrawn;
  if (work.hold?.kind === 'withdrawn') delete work.hold;
  // Its own hold gave way to this one, and checking again brings that back.
  if (work.verdict?.passed === false && !work.session && !work.hold) delete work.verdict;
}

/** Edits that no commit holds yet could not be taken to the new branch, so their session goes first. */
export function holdIfWithdrawn(work: Work): void {
  if (work.withdrawn && !work.withdrawn.retried && mayMove(work))
    work.hold = { kind: 'withdrawn', reason: withdrawnReason(work, work.withdrawn) };
}

export function acceptNewBranch(work: Work): void {
  if (work.hold?.kind !== 'withdrawn') return;
  delete work.hold;
  if (work.withdrawn) work.withdrawn.retried = true;
}

/** The commit to replay, when that is the next thing to do. */
export function dueReplay(work: Work): string | undefined {
  const isDue = (work.replayDue || work.withdrawn?.retried) && mayMove(work);
  return isDue ? (work.candidate ?? work.head)?.sha : undefined;
}

/** Leaves the branch and its pull request behind. The conversation, the feedback and the outcome plan go along. */
export function startNewBranch(record: IssueRecord, work: Work, base: string | undefined): void {
  const outcome = outcomeOf(record);
  work.round += 1;
  work.branch = branchName(record.number, work.round);
  if (outcome) outcome.round = work.round;
  if (work.pull) {
    record.earlierPulls.push(work.pull.number);
    work.replaces = { number: work.pull.number };
  }
  if (work.challenge?.findings === undefined) dropChallenge(work);
  work.base = base;
  for (const key of ['pull', 'head', 'published', 'withdrawn', 'approved', 'handed'] as const) delete work[key];
}
