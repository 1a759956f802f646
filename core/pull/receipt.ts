import { CHALLENGE } from '../contract/challenge.ts';
import { outcomeOf } from '../contract/outcome.ts';
import { short } from '../names.ts';
import type { IssueRecord } from '../record/record.ts';
import { costOf, tokensSpent } from '../record/spend.ts';
import type { Check, Work } from '../record/work.ts';
import type { Settings } from '../settings.ts';
import type { Snapshot } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { oneLine } from '../wording/text.ts';
import { newestTries } from './checks.ts';
import type { CheckList, CheckState, Opinion } from './facts.ts';
import { named } from './review.ts';

const MAX_LISTED_CHECKS = 150;
const MAX_LISTED_TESTS = 20;

export const TEST_PATH =
  /(^|\/)(tests?|specs?|__tests__|testdata|e2e)\/|[._-](test|spec)s?\.\w+$|(^|\/)test_[^/]+$|Tests?\.\w+$/;

export interface CheckReport {
  /** `none` is no check at all, and `unfinished` is past the deadline. */
  outcome: 'passed' | 'failed' | 'running' | 'unfinished' | 'none' | 'unreadable';
  /** Those that did not pass come first, should the list be cut. */
  checks: { name: string; state: CheckState }[];
  total: number;
}

/** What was delivered, and on what evidence. It stays in the Issue's record. */
export interface Receipt {
  pullRequest: number;
  mergedAt: string;
  mergedBy: string;
  approval: { by: string; at: string; title: string; textSha256: string } | null;
  baseBranch: string;
  /** The merge commit's first parent. */
  baseSha: string | null;
  headSha: string;
  mergeSha: string | null;
  onBase: boolean;
  /** A commit that had been force-pushed off the base, and whose content the merge brought back. */
  withdrawn?: string | undefined;
  /** Null when Control never verified the head that was merged. */
  commands: Check[] | null;
  /** Whether the very tree of the merge commit passed verification. */
  mergedTreeVerified: boolean;
  headChecks: CheckReport;
  mergeChecks: CheckReport;
  approvals: { by: string; sha: string | null }[];
  allowedPaths: Work['allowedPaths'];
  feedback: { fixed: number; declined: number; handed: number; open: number };
  /** Tests that existed before, and that the change edited or deleted. */
  changedTests: { total: number; paths: { path: string; change: 'edited' | 'deleted' }[] };
  agent: string;
  model: string | null;
  sessions: number;
  tokens: number;
  /** Null when a model had no price. */
  costUsd?: number | null;
}

/** What the readback found on GitHub and in git. */
export interface Readback
  extends Pick<
    Receipt,
    | 'pullRequest'
    | 'mergedAt'
    | 'mergedBy'
    | 'baseBranch'
    | 'baseSha'
    | 'headSha'
    | 'mergeSha'
    | 'onBase'
    | 'withdrawn'
    | 'mergedTreeVerified'
  > {
  headChecks: CheckList;
  opinions: Opinion[];
  changedFiles: Receipt['changedTests']['paths'];
}

export function reportChecks(list: CheckList): CheckReport {
  if ('unreadable' in list) return { outcome: 'unreadable', checks: [], total: 0 };
  const all = newestTries(list.checks).map(({ name, state }) => ({ name: oneLine(name, 80), state }));
  const has = (state: CheckState): boolean => all.some((check) => check.state === state);
  const outcome = has('running')
    ? 'running'
    : has('failed')
      ? 'failed'
      : has('cancelled')
        ? 'unfinished'
        : all.length > 0
          ? 'passed'
          : 'none';
  const checks = all.toSorted((a, b) => Number(a.state === 'passed') - Number(b.state === 'passed'));
  return { outcome, checks: checks.slice(0, MAX_LISTED_CHECKS), total: all.length };
}

export function writeReceipt(record: IssueRecord, work: Work, found: Readback, { agents }: Settings): Receipt {
  const { opinions, changedFiles, ...facts } = found;
  const approval = record.approvals.findLast(({ digest }) => digest);
  const last = record.spend.findLast(({ node }) => node !== CHALLENGE);
  const agent = last?.agent ?? record.run?.agent ?? '';
  const tests = changedFiles.filter(({ path }) => TEST_PATH.test(path));
  const count = (outcome?: string): number =>
    work.messages.filter(
      ({ kind, answer }) => kind === 'feedback' && (answer?.told ? answer.outcome : undefined) === outcome,
    ).length;
  return {
    ...facts,
    approval: approval?.digest
      ? { by: approval.by, at: approval.at, title: work.title, textSha256: approval.digest }
      : null,
    commands: [work.published, work.verdict].find((verdict) => verdict?.sha === found.headSha)?.checks ?? null,
    headChecks: reportChecks(found.headChecks),
    mergeChecks: { outcome: found.onBase ? 'running' : 'unreadable', checks: [], total: 0 },
    approvals: [
      ...opinions.filter(({ approves }) => approves).map(({ by, sha }) => ({ by, sha })),
      ...(work.approved ? [work.approved] : []),
    ],
    allowedPaths: work.allowedPaths,
    feedback: { fixed: count('fixed'), declined: count('declined'), handed: count('handed'), open: count(undefined) },
    changedTests: {
      total: tests.length,
      paths: tests.slice(0, MAX_LISTED_TESTS).map(({ path, change }) => ({ path: oneLine(path, 200), change })),
    },
    agent,
    model: last?.model ?? agents[agent]?.model ?? null,
    sessions: record.spend.length,
    tokens: tokensSpent(record),
    costUsd: costOf(record),
  };
}

export function receiptOf({ receipts, work }: IssueRecord): Receipt | undefined {
  return receipts.find(({ pullRequest }) => pullRequest === work?.pull?.number);
}

export function awaitsReadback(record: IssueRecord): boolean {
  return record.work?.pull?.state === 'merged' && !receiptOf(record);
}

/** Follows the checks on the merge commit until they have ended, or it is clear that they will not. */
export function noteMergeChecks(receipt: Receipt, list: CheckList, { pull_requests }: Settings, now: number): void {
  if (receipt.mergeChecks.outcome !== 'running') return;
  const report = reportChecks(list);
  const age = now - Date.parse(receipt.mergedAt);
  const mayYetStart = receipt.headChecks.total > 0 && age < pull_requests.checks_grace;
  if (report.outcome === 'none' && mayYetStart) return;
  const overdue = report.outcome === 'running' && age >= pull_requests.checks_deadline;
  receipt.mergeChecks = overdue ? { ...report, outcome: 'unfinished' } : report;
}

/** The next step once the pull request is merged, whoever merged it. */
export function afterMerge({ pull }: Snapshot, record: IssueRecord): Decision {
  const receipt = receiptOf(record);
  if (!receipt) {
    const step = { name: 'readback', sha: pull?.headSha ?? '' } as const;
    return {
      step,
      phase: 'merging',
      reason: `Pull request ${record.work?.pull?.number} was merged. Reading the delivery back.`,
    };
  }
  const { pullRequest, onBase, baseBranch, mergeSha, mergeChecks } = receipt;
  const merged = `Pull request ${pullRequest} was merged`;
  if (!onBase)
    return {
      step: { name: 'end' },
      phase: 'needs-you',
      reason: `${merged}, but its merge commit is not on ${baseBranch}.`,
    };
  if (receipt.withdrawn) {
    const what = `${short(receipt.withdrawn)}, which had been force-pushed off ${baseBranch}`;
    const reason = `${merged}, and has brought back ${what}. Take it out of ${baseBranch} again.`;
    return { step: { name: 'end' }, phase: 'needs-you', reason };
  }
  const handoff = outcomeOf(record)?.handoff;
  if (handoff)
    return { step: { name: 'end' }, phase: 'needs-you', reason: `${merged}, but no evidence was had. ${handoff}` };
  const failed = mergeChecks.checks.filter(({ state }) => state === 'failed');
  const warning = failed.length > 0 ? ` Checks have failed on it: ${named(failed)}.` : '';
  const step =
    mergeChecks.outcome === 'running' ? ({ name: 'wait', polls: true } as const) : ({ name: 'end' } as const);
  return { step, phase: 'done', reason: `${merged} into ${baseBranch} as ${short(mergeSha ?? '')}.${warning}` };
}
