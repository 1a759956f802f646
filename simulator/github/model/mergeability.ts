import { uniqBy } from 'es-toolkit';
import { comparePull } from '../git/comparison.ts';
import { currentRuns, currentStatuses, passes } from './check-results.ts';
import { protectionOf, queueMethod, type RequiredCheck, reviewRulesFor, rulesFor } from './rules.ts';
import { areAllVerified } from './signatures.ts';
import { branchTip, type GitHub, isAtLeast, permissionOf, sameName } from './state.ts';
import type { Account, Pull, Repository, Review, ReviewComment } from './types.ts';

export type MergeState = 'clean' | 'unstable' | 'blocked' | 'behind' | 'dirty' | 'draft' | 'unknown';

/** Every check run and status of that name must pass, and there must be one. */
function checkViolations({ repo, pull }: Pull, { context, app }: RequiredCheck): string[] {
  const results = [
    ...currentRuns(repo, pull.headSha)
      .filter(({ name, suite }) => name === context && (!app || suite.app.bot === app.bot))
      .map(passes),
    ...currentStatuses(repo, pull.headSha)
      .filter((status) => sameName(status.context, context) && (!app || status.creator === app.bot))
      .map(({ state }) => state === 'success'),
  ];
  if (results.length === 0) return [`Required status check "${context}" is expected.`];
  return results.includes(false) ? [`Required status check "${context}" has not succeeded.`] : [];
}

function reviewViolations(gh: GitHub, issue: Pull): string[] {
  const decision = reviewDecision(gh, issue);
  const unresolved =
    reviewRulesFor(issue.repo, issue.pull.base).some(({ resolveThreads }) => resolveThreads) &&
    threadsOf(issue).some(({ root }) => !root.resolvedBy);
  return [
    ...(decision === 'CHANGES_REQUESTED' ? ['Changes were requested by a reviewer with write access.'] : []),
    ...(decision === 'REVIEW_REQUIRED' ? ['More approving reviews are required by reviewers with write access.'] : []),
    ...(unresolved ? ['A conversation must be resolved before this pull request can be merged.'] : []),
  ];
}

/** The strict policy needs a required check to take effect, and a merge queue replaces it. */
async function isBehind(issue: Pull): Promise<boolean> {
  const { repo, pull } = issue;
  const strict = rulesFor(repo, pull.base).some((rules) => rules.strict && rules.checks.length > 0);
  if (!strict || queueMethod(repo, pull.base)) return false;
  return (await comparePull(issue)).mergeBase !== branchTip(repo, pull.base);
}

export function isOnPushList(repo: Repository, branch: string, account: Account): boolean {
  const pushers = protectionOf(repo, branch)?.pushers;
  return !pushers || permissionOf(repo, account) === 'admin' || pushers.some((login) => sameName(login, account.login));
}

function restrictionViolations({ repo, pull }: Pull, viewer: Account | undefined): string[] {
  const rules = rulesFor(repo, pull.base);
  return [
    rules.some(({ locked }) => locked) && 'Cannot update this protected ref.',
    rules.some(({ deployments }) => deployments) && 'Missing successful active deployments.',
    viewer && !isOnPushList(repo, pull.base, viewer) && "You're not authorized to push to this branch.",
  ].flatMap((violation) => violation || []);
}

async function lacksSignatures(gh: GitHub, issue: Pull): Promise<boolean> {
  const isRequired = rulesFor(issue.repo, issue.pull.base).some(({ signatures }) => signatures);
  return isRequired && !(await areAllVerified(gh, issue.repo, (await comparePull(issue)).commits));
}

/** The rules of the base branch that a pull request does not meet, whatever the merge method. */
export async function unmetRules(gh: GitHub, issue: Pull, viewer?: Account): Promise<string[]> {
  const required = rulesFor(issue.repo, issue.pull.base).flatMap(({ checks }) => checks);
  return [
    ...((await isBehind(issue)) ? ['The head branch is not up to date with the base branch.'] : []),
    ...required.flatMap((check) => checkViolations(issue, check)),
    ...reviewViolations(gh, issue),
    ...restrictionViolations(issue, viewer),
    ...((await lacksSignatures(gh, issue)) ? ['Commits must have verified signatures.'] : []),
  ];
}

/** A push list blocks it only for a `viewer` who is not on the list. */
export async function mergeState(gh: GitHub, issue: Pull, viewer?: Account): Promise<MergeState> {
  const { repo, pull } = issue;
  if (issue.state === 'closed' || repo.mergeabilityDelays.size > 0) return 'unknown';
  if (!(await comparePull(issue)).mergedTree) return 'dirty';
  if (pull.draft) return 'draft';
  if (await isBehind(issue)) return 'behind';
  if ((await unmetRules(gh, issue, viewer)).length > 0) return 'blocked';
  const green =
    currentRuns(repo, pull.headSha).every(passes) &&
    currentStatuses(repo, pull.headSha).every(({ state }) => state === 'success');
  return green ? 'clean' : 'unstable';
}

export interface InlineComment {
  review: Review;
  comment: ReviewComment;
}

/** An inline comment and its replies. */
export interface Thread {
  id: string;
  root: ReviewComment;
  comments: InlineComment[];
}

export type ReviewDecision = 'APPROVED' | 'CHANGES_REQUESTED' | 'REVIEW_REQUIRED';

export function inlineComments({ pull }: Pull): InlineComment[] {
  return pull.reviews.flatMap((review) => review.comments.map((comment) => ({ review, comment })));
}

export function threadsOf(issue: Pull): Thread[] {
  const threads = Map.groupBy(inlineComments(issue), ({ comment }) => comment.inReplyTo ?? comment);
  return [...threads].map(([root, comments]) => ({ id: `PRRT_${root.id}`, root, comments }));
}

/** Only the last approval or change request of each user with write access counts. Where no rule asks for reviews there is no decision. */
export function reviewDecision(gh: GitHub, { repo, pull }: Pull): ReviewDecision | null {
  const rules = reviewRulesFor(repo, pull.base);
  if (rules.length === 0) return null;
  const verdicts = pull.reviews
    .filter(({ state }) => state !== 'COMMENTED')
    .filter(
      ({ author }) => isAtLeast(permissionOf(repo, author), 'write') || gh.apps.some(({ bot }) => bot === author),
    );
  const states = uniqBy(verdicts.reverse(), ({ author }) => author).map(({ state }) => state);
  if (states.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
  const needed = Math.max(...rules.map(({ approvals }) => approvals));
  if (needed === 0) return null;
  return states.filter((state) => state === 'APPROVED').length >= needed ? 'APPROVED' : 'REVIEW_REQUIRED';
}
