import { join } from 'node:path';
import { readReviewsAsGiven } from '../../adapters/github/approvals.ts';
import { readChecks } from '../../adapters/github/checks.ts';
import { closeIssue } from '../../adapters/github/issues.ts';
import { type GitHubPull, isMerged, readPull } from '../../adapters/github/pulls.ts';
import { opinionsIn } from '../../adapters/github/reviews.ts';
import { createTrust } from '../../adapters/github/trust.ts';
import { setWatch } from '../../adapters/store/watched-pulls.ts';
import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { workspaceName } from '../../core/names.ts';
import { awaitsReceipt, reportChecks } from '../../core/pull/after-merge.ts';
import type { ConfirmedMerge } from '../../core/pull/receipt.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import type { Job } from '../job.ts';
import { type GitContext, openOrigin, withGit } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { type BaseContext, traceHead } from './withdrawal.ts';

type ConfirmPorts = Ports<'config' | 'records' | 'store' | 'github' | 'host' | 'mirrors'>;

/** For this long after a merge, a base that does not show it may only be behind. */
const SHOWS_WITHIN_MS = 60_000;

type InGit = Pick<ConfirmedMerge, 'onBase' | 'baseSha' | 'mergedTreeVerified' | 'changedFiles'>;

/** Confirms a merge from GitHub and git, cleans up after it, and writes its receipt to the record. */
export async function confirmMerge(ports: ConfirmPorts, job: Job, { issue }: CommitInput): Promise<StepEnd> {
  const { records, store, host, config } = ports;
  const record = await records.load(issue);
  const { work } = record;
  if (!awaitsReceipt(record) || !work.delivery.pull) return NOT_NEEDED;
  const { api, repo, remote } = await openOrigin(ports, job, record, 'recent');
  const pull = await readPull(api, work.delivery.pull.number, isMerged);
  const mergedAt = pull.closedAt ?? new Date().toISOString();

  const { head } = work.delivery;
  const trust = createTrust(api, config.github.trusted_bots);
  const [headChecks, opinions, inGit] = await Promise.all([
    (head?.sha === pull.headSha && head.mergedWith) || readChecks(api, pull.headSha).then(reportChecks),
    readReviewsAsGiven(api, pull.number, work.delivery, trust).then(({ reviews }) => opinionsIn(reviews, trust)),
    withGit(ports, record, remote, async (ctx) => {
      await ctx.mirror.ensureCommit(remote, pull.headSha);
      const found = await findOnBase(ctx, pull);
      if (!found.onBase && Date.now() - Date.parse(mergedAt) < SHOWS_WITHIN_MS)
        throw new Error(`${pull.base} does not show the merge yet.`);
      const withdrawn = await withdrawnCommitMerged({ ...ctx, defaultBranch: repo.defaultBranch }, pull, found.baseSha);
      job.assertCurrent();
      if (found.onBase && !record.adopted) await ctx.staging.ensureDeleted(remote, work.branch, pull.headSha);
      return { ...found, withdrawn };
    }),
  ]);
  // GitHub closes an Issue only for a merge into the default branch.
  if (inGit.onBase && work.base && pull.base !== repo.defaultBranch) await closeIssue(api, issue.number);
  // Other hosts remove theirs at their next cleanup.
  const name = workspaceName(issue, work.round);
  await host.exclusively(name, () => removeWorkspace(join(host.workspaces, name)));

  const { number: pullRequest, base: baseBranch, headSha, mergeSha, mergedBy } = pull;
  const found = { pullRequest, baseBranch, headSha, mergeSha, mergedBy, mergedAt, headChecks, opinions, ...inGit };
  // Set now, so that the next assessment misses no event and need not be repeated.
  if (inGit.onBase && mergeSha) await setWatch(store, issue.repoId, issue.number, { commits: [mergeSha] });
  return records.endStep(issue, { type: 'merge-confirmed', found });
}

/** A person can merge despite the warning, and a force push can come just before the merge call. */
async function withdrawnCommitMerged(
  ctx: Omit<BaseContext, 'base' | 'tip'>,
  { base, headSha, mergeSha }: GitHubPull,
  before: string | null,
): Promise<string | undefined> {
  // A head that was pushed straight to the base does not show where the base was.
  if (!before || mergeSha === headSha) return ctx.record.work.delivery.withdrawn?.commit;
  const { withdrawn } = await traceHead({ ...ctx, base, tip: before }, headSha);
  // The base as it was seen after the merge has the head itself.
  return withdrawn === headSha ? ctx.record.work.delivery.withdrawn?.commit : withdrawn;
}

async function findOnBase({ record, mirror, remote, staging }: GitContext, pull: GitHubPull): Promise<InGit> {
  const { mergeSha, headSha } = pull;
  const tip = await mirror.fetchBranch(remote, pull.base);
  if (!tip || !mergeSha || !(await mirror.contains(tip, mergeSha))) {
    return { onBase: false, baseSha: null, mergedTreeVerified: false, changedFiles: [] };
  }
  const baseSha = await staging.git(['rev-parse', `${mergeSha}^`]);
  const [tree, headTree] = await staging.treesOf(mergeSha, headSha);
  const { verdict: published, head } = record.work.delivery;
  const asHead = published?.sha === headSha && published.checks.length > 0 && tree === headTree;
  const asCombined = head?.sha === headSha && head.mergeResult?.tree === tree && head.mergeResult.checks.length > 0;

  const range = `${baseSha}...${headSha}`;
  const diff = await staging.git(['diff', '--name-status', '--no-renames', '--diff-filter=MDT', '-z', range]);
  const changedFiles = [...diff.matchAll(/(\w)\0([^\0]*)\0/g)].map(([, status, path = '']) => {
    return { path, change: status === 'D' ? 'deleted' : 'edited' } as const;
  });
  return { onBase: true, baseSha, mergedTreeVerified: asHead || asCombined, changedFiles };
}
