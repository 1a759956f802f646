import type { Work } from '../../core/issue/record.ts';
import { tally } from '../../core/pull/checks.ts';
import type { PullFacts } from '../../core/pull/facts.ts';
import { isMergeable } from '../../core/pull/merge-rules.ts';
import type { Comment, PullState } from '../../core/snapshot.ts';
import type { MarkdownFilter } from '../markdown/markdown-filter.ts';
import { readIdleWorkflows } from './actions.ts';
import { readBase } from './branch.ts';
import { readChecks } from './checks.ts';
import type { RepoApi } from './client.ts';
import type { IssueComment } from './comments.ts';
import { readGate } from './merging.ts';
import type { Repository } from './repository.ts';
import { opinionsIn, readFeedback, readReviews } from './reviews.ts';
import type { Trust } from './trust.ts';

export interface PullReading {
  api: RepoApi;
  repo: Repository;
  trust: Trust;
  markdown: MarkdownFilter;
  /** The policy in one commit. */
  policyAt(repo: Repository, sha: string): Promise<PullFacts['policy']>;
  lineageOf(repo: Repository, work: Work, pull: PullState, baseSha: string): Promise<PullFacts['lineage']>;
}

export async function readPullFacts(
  { api, repo, trust, markdown, policyAt, lineageOf }: PullReading,
  work: Work,
  pull: PullState,
  comments: IssueComment[],
): Promise<{ about: PullFacts; commands: Comment[] }> {
  const [{ sha: baseSha, rules }, head, reviews] = await Promise.all([
    readBase(api, repo, pull.base),
    readChecks(api, pull.headSha),
    readReviews(api, pull.number),
  ]);
  const known = new Set([...work.messages.map(({ id }) => id), ...work.reviewCommands]);
  const [policy, lineage, opinions, { feedback, commands }] = await Promise.all([
    policyAt(repo, baseSha),
    lineageOf(repo, work, pull, baseSha),
    opinionsIn(reviews, trust),
    readFeedback(api, { pull: pull.number, reviews, comments, known }, trust, markdown),
  ]);

  const checks = 'checks' in head && 'merge' in policy ? tally(head.checks, rules.checks, policy) : undefined;
  const mayAutoMerge =
    'merge' in policy && policy.merge === 'auto' && checks?.green && !work.session && isMergeable(pull, rules);
  const queued = work.delivery.head?.mergeQueue?.at;
  const [base, gate, idleWorkflows] = await Promise.all([
    mayAutoMerge || checks?.failed.length ? readChecks(api, baseSha) : undefined,
    mayAutoMerge || queued ? readGate(api, pull.number, queued) : undefined,
    mayAutoMerge && 'checks' in head ? readIdleWorkflows(api, pull.headSha, head.checks) : undefined,
  ]);
  const about = { baseSha, policy, lineage, rules, head, base, opinions, feedback, gate, idleWorkflows };
  return { about, commands };
}
