// The rules for a head whose checks are green. `decide.ts` has their order.

import { short } from '../names.ts';
import { needsYou } from '../rule.ts';
import type { PullState } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { plural } from '../wording/text.ts';
import { tally } from './checks.ts';
import type { BranchRules, MergeMethod, PullFacts, Restriction } from './facts.ts';
import { givenSigning, neverMet, perhapsUnmet } from './restrictions.ts';
import { ASK_FOR_ACCESS, inReviewFor, named, type Review, untilDeadline } from './review.ts';

/** `unstable` means that an optional check is not passing, which the rules about checks have already judged. */
const MERGEABLE_STATES = ['clean', 'has_hooks', 'unstable'];
const PREFERRED_METHODS: MergeMethod[] = ['squash', 'merge', 'rebase'];

export function requireNoChangeRequest({ about, pull }: Review): Decision | undefined {
  const objectors = about.opinions.filter(({ approves }) => !approves).map(({ by }) => by);
  if (objectors.length === 0 && about.gate?.reviewDecision !== 'CHANGES_REQUESTED') return undefined;
  const who = `${named(objectors) || 'a reviewer'}, who asked for changes`;
  return inReviewFor(
    'review',
    `Pull request ${pull.number} waits for ${who}. They can approve it, or a maintainer can dismiss the review.`,
  );
}

export function requireRulesWithinReach({ about, pull, policy, settings }: Review): Decision | undefined {
  // GitHub says only that Control may not push, which a missing review could explain as well.
  const isSure = ({ type }: Restriction): boolean => type !== 'push_list' || !missingReview(pull, about);
  const unmet = neverMet(givenSigning(about.rules, settings).restrictions?.filter(isSure) ?? [], policy.merge);
  if (pull.mergeState !== 'blocked' || unmet.length === 0) return undefined;
  // No event says that a rule has changed.
  const reason = `The rules of ${pull.base} block pull request ${pull.number}. ${unmet.join(' ')}`;
  return needsYou('rules', reason, { name: 'wait', polls: true });
}

export function leaveMergeToPerson({ policy, pull, checks, record }: Review): Decision | undefined {
  if (policy.merge === 'auto' && !record.adopted) return undefined;
  const isChecked = checks.counted.length > 0 || record.work.delivery.verdict?.checks.length;
  const evidence = isChecked ? `the checks on ${short(pull.headSha)} have passed` : 'nothing has checked it';
  return inReviewFor('merge', `Pull request ${pull.number} is ready for a person to review and merge: ${evidence}.`);
}

export function requireEvidence({ checks, record, pull }: Review): Decision | undefined {
  if (checks.required > 0 || record.work.delivery.verdict?.checks.length) return undefined;
  return needsYou(
    'merge',
    `A person must merge pull request ${pull.number}: with no verify command and no required check, nothing vouches for it.`,
  );
}

export function requireFeedbackAnswered({ record: { work }, pull }: Review): Decision | undefined {
  const open = work.messages.filter(({ kind, answer }) => kind === 'feedback' && !answer?.told).length;
  if (open === 0) return undefined;
  return needsYou(
    'feedback',
    `Pull request ${pull.number} has ${plural(open, 'review comment')} with no answer. Use /control tell, or merge it yourself.`,
  );
}

/** Counted here as well as by GitHub, whose verdict an admin's token can bypass, and which may keep a stale approval. */
export function missingReview({ headSha }: PullState, { rules, opinions, gate }: PullFacts): string | undefined {
  const required = Math.max(rules.approvals, gate?.reviewDecision ? 1 : 0);
  const given = opinions.filter(({ approves, sha }) => approves && sha === headSha).length;
  if (given < required)
    return `${plural(required - given, 'approval')} of ${short(headSha)}, by a review from someone with write access`;
  if (gate?.reviewDecision === 'REVIEW_REQUIRED')
    return "a review that the branch's rules require, from a code owner or one more person with write access";
  if (rules.resolvedThreads && gate?.openThreads)
    return `${plural(gate.openThreads, 'review thread')} to be resolved by someone with write access`;
  return undefined;
}

export function requireApprovals({ about, pull }: Review): Decision | undefined {
  const missing = missingReview(pull, about);
  return missing ? inReviewFor('review', `Pull request ${pull.number} waits for ${missing}.`) : undefined;
}

export function isMergeable({ draft, mergeable, mergeState }: PullState, rules: BranchRules): boolean {
  // Nothing bypasses a rule on its way into a queue, and the queue itself is a rule that can show as blocking.
  const isOpen = MERGEABLE_STATES.includes(mergeState) || (rules.mergeQueue && mergeState === 'blocked');
  return isOpen && mergeable === true && !draft;
}

/** GitHub is still working it out, or its two APIs do not show the same head yet. */
export function isUndecided(pull: PullState, { rules, gate }: PullFacts): boolean {
  if (isMergeable(pull, rules)) return gate?.headSha !== pull.headSha;
  return pull.mergeable === null || pull.mergeState === 'unknown';
}

export function requireMergeable(review: Review): Decision | undefined {
  const { about, head, pull } = review;
  const { number, draft, mergeState, base } = pull;
  if (draft)
    return inReviewFor(
      'review',
      `Pull request ${number} is a draft. Someone with write access can mark it ready for review.`,
    );
  if (isUndecided(pull, about)) {
    const question = `whether pull request ${number} can be merged`;
    const overdue = `GitHub has not worked out ${question}. Push to its branch, or merge it yourself.`;
    const wait = { since: head.waits?.mergeability, polls: true };
    return untilDeadline(review, `Waiting for GitHub to work out ${question}.`, overdue, wait);
  }
  if (isMergeable(pull, about.rules)) return undefined;
  const suspects = perhapsUnmet(givenSigning(about.rules, review.settings));
  const cause = suspects ? `The cause may be ${suspects}.` : `No rule of ${base} that Control can read explains it.`;
  const reason = `GitHub reports pull request ${number} as ${mergeState}, and Control bypasses no rule. ${cause}`;
  const overdue = `${reason} The pull request's page says what is missing. Supply that, or ask an admin.`;
  return untilDeadline(review, reason, overdue, { since: head.waits?.blocked, polls: true });
}

export function requireGreenBase(review: Review): Decision | undefined {
  const { about, head, policy, pull } = review;
  if (!about.base || 'unreadable' in about.base) {
    const reason = `The checks on ${pull.base} cannot be read. ${about.base?.unreadable ?? ''}`.trim();
    return untilDeadline(review, reason, `${reason} ${ASK_FOR_ACCESS}`, { polls: true });
  }
  const { failed } = tally(about.base.checks, about.rules.checks, policy);
  if (failed.length === 0) return undefined;
  const reason = `Automatic merges wait while ${pull.base} is red: ${named(failed)}.`;
  const overdue = `${reason} Mend ${pull.base}, list the check in ignored_checks, or merge pull request ${pull.number} yourself.`;
  return untilDeadline(review, reason, overdue, { since: head.waits?.base });
}

export function requireMethod({ about, pull }: Review): Decision | undefined {
  if (methodFor(about.rules.methods) || about.rules.mergeQueue || about.gate?.hasQueue) return undefined;
  return needsYou(
    'rules',
    `The repository's settings and the rules of ${pull.base} leave no way to merge. An admin can allow a method.`,
    { name: 'wait', polls: true },
  );
}

export function methodFor(allowed: MergeMethod[]): MergeMethod | undefined {
  return PREFERRED_METHODS.find((method) => allowed.includes(method));
}

export function merge({ head, about, pull }: Review): Decision {
  const { sha } = head;
  if (head.mergeResult?.base === about.baseSha)
    return { step: { name: 'merge', sha, aim: 'proven' }, phase: 'merging', reason: `Merging ${short(sha)}.` };
  const reason = `Merging ${short(sha)} once it has passed verification together with ${pull.base}.`;
  return { step: { name: 'merge', sha }, phase: 'merging', reason };
}
