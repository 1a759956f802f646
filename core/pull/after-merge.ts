import { evidenceOf } from '../evidence/rules.ts';
import { looksLikeTest } from '../evidence/test-files.ts';
import type { IssueRecord } from '../issue/record.ts';
import { costOf, tokensSpent } from '../issue/spend.ts';
import type { CheckReport } from '../issue/state.ts';
import { short } from '../names.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Settings } from '../settings.ts';
import type { Decision, Step } from '../step.ts';
import { oneLine } from '../wording/text.ts';
import { newestTries } from './checks.ts';
import type { CheckList, CheckState } from './facts.ts';
import type { ConfirmedMerge, Receipt } from './receipt.ts';
import { named } from './review.ts';

const MAX_LISTED_CHECKS = 150;
const MAX_LISTED_TESTS = 20;
const WORST_FIRST: CheckState[] = ['running', 'failed', 'cancelled', 'passed'];

export function reportChecks(list: CheckList): CheckReport {
  if ('unreadable' in list) return { outcome: 'unreadable', checks: [], total: 0 };
  const all = newestTries(list.checks).map(({ name, state }) => ({ name: oneLine(name, 80), state }));
  const worst = WORST_FIRST.find((state) => all.some((check) => check.state === state));
  const outcome = worst === 'cancelled' ? 'unfinished' : (worst ?? 'none');
  const checks = all.toSorted((a, b) => Number(a.state === 'passed') - Number(b.state === 'passed'));
  return { outcome, checks: checks.slice(0, MAX_LISTED_CHECKS), total: all.length };
}

export function writeReceipt(record: IssueRecord, found: ConfirmedMerge, { agents }: Settings): Receipt {
  const { work } = record;
  const { change, delivery } = work;
  const { opinions, changedFiles, ...facts } = found;
  const approval = record.approvals.findLast(({ digest }) => digest);
  const last = record.spend.findLast(({ role }) => role.kind === 'coordinator' || role.kind === 'node');
  const agent = last?.agent ?? record.run.agent ?? '';
  const verdict = [delivery.verdict, change.verdict].find((each) => each?.sha === found.headSha);
  const tests = changedFiles.filter(({ path }) => looksLikeTest(path));
  const count = (outcome?: string): number =>
    work.messages.filter(
      ({ kind, answer }) => kind === 'feedback' && (answer?.told ? answer.outcome : undefined) === outcome,
    ).length;
  return {
    ...facts,
    approval: approval?.digest
      ? { by: approval.by, at: approval.at, title: work.title, textSha256: approval.digest }
      : null,
    commands: verdict?.checks ?? null,
    mergeChecks: { outcome: found.onBase ? 'running' : 'unreadable', checks: [], total: 0 },
    approvals: [
      ...opinions.filter(({ approves }) => approves).map(({ by, sha }) => ({ by, sha })),
      ...(delivery.approved ? [{ by: delivery.approved.by, sha: delivery.approved.sha }] : []),
    ],
    allowedPaths: work.allowedPaths,
    feedback: {
      fixed: count('fixed'),
      declined: count('declined'),
      handed: count('handed'),
      open: count(undefined),
      answered: count('answered') || undefined,
    },
    changedTests: {
      total: tests.length,
      paths: tests.slice(0, MAX_LISTED_TESTS).map(({ path, change }) => ({ path: oneLine(path, 200), change })),
    },
    evidence: verdict && evidenceOf(record, verdict),
    agent,
    model: last?.model ?? agents[agent]?.model ?? null,
    sessions: record.spend.length,
    tokens: tokensSpent(record),
    costUsd: costOf(record),
  };
}

export function receiptOf({ receipts, work }: IssueRecord): Receipt | undefined {
  return receipts.find(({ pullRequest }) => pullRequest === work.delivery.pull?.number);
}

export function awaitsReceipt(record: IssueRecord): boolean {
  return record.work.delivery.state === 'merged' && !receiptOf(record);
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

export function confirmMerge({ snapshot: { pull }, record }: Facts<IssueRecord>): Decision | undefined {
  if (!awaitsReceipt(record)) return undefined;
  const reason = `Pull request ${record.work.delivery.pull?.number} was merged. Confirming the merge.`;
  return { step: { name: 'readback', sha: pull?.headSha ?? '' }, phase: 'merging', reason };
}

export function reportMerge({ record, settings, now }: Facts<IssueRecord>): Decision | undefined {
  const receipt = record.run.cause === 'merged' && receiptOf(record);
  if (!receipt) return undefined;
  const { pullRequest, onBase, baseBranch, mergeSha, mergeChecks, withdrawn } = receipt;
  const merged = `Pull request ${pullRequest} was merged`;
  if (!onBase)
    return needsYou('after-merge', `${merged}, but its merge commit is not on ${baseBranch}.`, { name: 'end' });
  if (withdrawn) {
    const what = `${short(withdrawn)}, which had been force-pushed off ${baseBranch}`;
    return needsYou('after-merge', `${merged}, and has brought back ${what}. Take it out of ${baseBranch} again.`, {
      name: 'end',
    });
  }
  const failed = mergeChecks.checks.filter(({ state }) => state === 'failed');
  const warning = failed.length > 0 ? ` Checks have failed on it: ${named(failed)}.` : '';
  // A check that starts wakes the Issue, but no event is sure to say that the last has ended.
  const forMs = Date.parse(receipt.mergedAt) + settings.pull_requests.checks_grace - now;
  const wait = mergeChecks.total === 0 && forMs > 0 ? { forMs } : { polls: true };
  const step: Step = mergeChecks.outcome === 'running' ? { name: 'wait', ...wait } : { name: 'end' };
  return { step, phase: 'done', reason: `${merged} into ${baseBranch} as ${short(mergeSha ?? '')}.${warning}` };
}
