// Whether Control pays off: what became of the Issues, how long they took and what they cost.
import { roundDollars } from './cost.ts';
import type { SessionCause } from './issue/conversation.ts';
import type { IssueRecord } from './issue/record.ts';
import { costOf } from './issue/spend.ts';
import type { Phase } from './messages.ts';
import { NEEDS, type Need } from './needs.ts';

const REPAIRS: (SessionCause | undefined)[] = ['repair', 'evidence', 'ci', 'conflict', 'feedback'];
const REASONS_LISTED = 5;

/** What one Issue's record adds to the figures. */
export interface Tally {
  repo: string;
  agent: string;
  model: string | undefined;
  startedAt: number;
  end: 'merged' | 'closed' | 'answered' | undefined;
  wasRepaired: boolean;
  mergedPulls: number;
  msToPull: number | undefined;
  msToMerge: number | undefined;
  cost: number | null;
  blocker: Need | undefined;
}

/** The same, with where the Issue stands and why it has needed a person. */
export type Counted = Tally & { phase: Phase | undefined; needs: Need[] };

/** Undefined for an Issue whose work never began. */
export function tallyOf(record: IssueRecord): Tally | undefined {
  const { run, spend, receipts, work, firstPullAt } = record;
  const first = record.approvals.find(({ digest, refused }) => digest && !refused);
  if (!first || run.state === 'unapproved') return undefined;
  const startedAt = Date.parse(first.at);
  const since = (at: number): number => Math.max(0, at - startedAt);
  const own = spend.filter(({ role }) => role.kind === 'coordinator');
  const isMerged = receipts.length > 0 || run.cause === 'merged';
  const isClosed = run.cause === 'pull-closed' || run.cause === 'closed';
  return {
    repo: record.repo,
    agent: run.agent,
    model: (spend.findLast(({ agent }) => agent === run.agent) ?? spend.at(-1))?.model,
    startedAt,
    end: isMerged ? 'merged' : run.cause === 'answered' ? 'answered' : isClosed ? 'closed' : undefined,
    // Release 0.1.0 did not store what a session was for.
    wasRepaired: spend.some(({ cause }) => REPAIRS.includes(cause)) || own.slice(1).some(({ cause }) => !cause),
    mergedPulls: Math.max(receipts.length, Number(isMerged)),
    msToPull: firstPullAt === undefined ? undefined : since(firstPullAt),
    msToMerge: receipts[0] && since(Date.parse(receipts[0].mergedAt)),
    cost: costOf(record),
    blocker: work.blocker?.kind,
  };
}

export interface Stats {
  started: number;
  merged: number;
  mergedWithoutRepair: number;
  closedUnmerged: number;
  answered: number;
  leftToPerson: number;
  underWay: number;
  secondsToPullRequest: number | null;
  secondsToMerge: number | null;
  costUsd: number | null;
  costPerMergeUsd: number | null;
  reasons: { need: Need; reason: string; issues: number }[];
}

export function statsOf(issues: Counted[]): Stats {
  const count = (test: (issue: Counted) => boolean): number => issues.filter(test).length;
  const isLeft = ({ phase }: Counted): boolean => phase === 'needs-you' || phase === 'stopped';
  const pulls = issues.reduce((sum, { mergedPulls }) => sum + mergedPulls, 0);
  // Part of a sum would pass for the whole.
  const cost = issues.some((each) => each.cost === null)
    ? null
    : issues.reduce((sum, each) => sum + (each.cost ?? 0), 0);
  const reasons = Map.groupBy(
    issues.flatMap(({ needs, blocker }) => [...new Set([...needs, ...(blocker ? [blocker] : [])])]),
    (need) => need,
  );
  return {
    started: issues.length,
    merged: count(({ end }) => end === 'merged'),
    mergedWithoutRepair: count(({ end, wasRepaired }) => end === 'merged' && !wasRepaired),
    closedUnmerged: count(({ end }) => end === 'closed'),
    answered: count(({ end }) => end === 'answered'),
    leftToPerson: count((issue) => !issue.end && isLeft(issue)),
    underWay: count((issue) => !issue.end && !isLeft(issue)),
    secondsToPullRequest: medianSeconds(issues.flatMap(({ msToPull }) => msToPull ?? [])),
    secondsToMerge: medianSeconds(issues.flatMap(({ msToMerge }) => msToMerge ?? [])),
    costUsd: cost === null ? null : roundDollars(cost),
    costPerMergeUsd: cost === null || pulls === 0 ? null : roundDollars(cost / pulls),
    reasons: [...reasons]
      .map(([need, { length }]) => ({ need, reason: NEEDS[need], issues: length }))
      .sort((a, b) => b.issues - a.issues || a.need.localeCompare(b.need))
      .slice(0, REASONS_LISTED),
  };
}

function medianSeconds(times: number[]): number | null {
  const sorted = times.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : Math.round((low + high) / 2000);
}
