import type { Work } from '../../core/issue/record.ts';
import { tally } from '../../core/pull/checks.ts';
import type { CheckList, PullFacts } from '../../core/pull/facts.ts';
import { isMergeable } from '../../core/pull/merge-rules.ts';
import type { Comment, PullState } from '../../core/snapshot.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';
import { readReviewsAsGiven } from './approvals.ts';
import { readBase } from './branch.ts';
import { readBaseChecks, readChecks } from './checks.ts';
import type { RepoApi } from './client.ts';
import type { IssueComment } from './comments.ts';
import { readFeedback } from './feedback.ts';
import { readGate } from './merging.ts';
import type { Repository } from './repository.ts';
import { opinionsIn } from './reviews.ts';
import type { Trust } from './trust.ts';

export interface PullReading {
  api: RepoApi;
  repo: Repository;
  trust: Trust;
  markdown: MarkdownFilter;
  /** The policy in one commit. */
  policyAt(repo: Repository, sha: string): Promise<PullFacts['policy']>;
  /** Whether the commit has `.github/workflows`. */
  hasWorkflows(repo: Repository, sha: string): Promise<boolean>;
  lineageOf(repo: Repository, work: Work, pull: PullState, baseSha: string): Promise<PullFacts['lineage']>;
}

export async function readPullFacts(
  { api, repo, trust, markdown, policyAt, hasWorkflows, lineageOf }: PullReading,
  work: Work,
  pull: PullState,
  comments: IssueComment[],
  since: string | undefined,
): Promise<{ about: PullFacts; commands: Comment[] }> {
  const [{ sha: baseSha, rules, hasNoRules, readAllRules }, head, { reviews, approvedCommits }] = await Promise.all([
    readBase(api, repo, pull.base),
    readChecks(api, pull.headSha),
    readReviewsAsGiven(api, pull.number, work.delivery, trust),
  ]);
  const known = new Set([...work.messages.map(({ id }) => id), ...work.reviewCommands]);
  const [policy, lineage, opinions, { feedback, commands }] = await Promise.all([
    policyAt(repo, baseSha),
    lineageOf(repo, work, pull, baseSha),
    opinionsIn(reviews, trust),
    readFeedback(api, { pull, reviews, comments, known, since }, trust, markdown),
  ]);

  const checks = 'checks' in head && 'merge' in policy ? tally(head.checks, rules.checks, policy) : undefined;
  const isGreen = checks?.green && !work.session;
  const isAuto = 'merge' in policy && policy.merge === 'auto';
  const mayAutoMerge = isAuto && isGreen && isMergeable(pull, rules);
  const isBlocked = isGreen && pull.mergeState === 'blocked';
  const queued = work.delivery.head?.mergeQueue?.at;
  const readChecksOfBase = async (): Promise<CheckList> =>
    readBaseChecks(api, baseSha, await hasWorkflows(repo, baseSha));
  // Only a branch's rules can ask for a review, for resolved threads or for a queue.
  const openGate = {
    headSha: pull.headSha,
    reviewDecision: null,
    openThreads: 0,
    hasQueue: false,
    queued: false,
    asOf: queued,
  };
  const readOwnGate = async (): Promise<PullFacts['gate']> =>
    hasNoRules && !isBlocked && !queued ? openGate : readGate(api, pull.number, queued);
  const [base, gate, allRules] = await Promise.all([
    mayAutoMerge || checks?.failed.length ? readChecksOfBase() : undefined,
    mayAutoMerge || (isAuto && isBlocked) || queued ? readOwnGate() : undefined,
    isBlocked ? readAllRules() : rules,
  ]);
  const about = { baseSha, policy, lineage, rules: allRules, head, base, opinions, approvedCommits, feedback, gate };
  return { about, commands };
}
