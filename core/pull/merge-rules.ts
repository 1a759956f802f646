// The rules for a head whose checks are green. `decide.ts` has their order.

import { short } from '../names.ts';
import { needsYou } from '../rule.ts';
import type { PullState } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { plural } from '../wording/text.ts';
import { tally } from './checks.ts';
import type { BranchRules, MergeMethod } from './facts.ts';
import { inReview, named, type Review, untilDeadline } from './review.ts';

/** `unstable` means that an optional check is not passing, which the rules about checks have already judged. */
const MERGEABLE_STATES = ['clean', 'has_hooks', 'unstable'];
const PREFERRED_METHODS: MergeMethod[] = ['squash', 'merge', 'rebase'];

export function requireNoChangeRequest({ about, pull }: Review): Decision | undefined {
  const objectors = about.opinions.filter(({ approves }) => !approves).map(({ by }) => by);
  if (objectors.length === 0 && about.gate?.reviewDecision !== 'CHANGES_REQUESTED') return undefined;
  return inReview(`Pull request ${pull.number} waits for ${named(objectors) || 'a reviewer'}, who asked for changes.`);
}

export function leaveMergeToPerson({ policy, pull, checks, record }: Review): Decision | undefined {
  if (policy.merge === 'auto') return undefined;
  const isChecked = checks.counted.length > 0 || record.work.delivery.verdict?.checks.length;
  const evidence = isChecked ? `the checks on ${short(pull.headSha)} have passed` : 'nothing has checked it';
  return inReview(`Pull request ${pull.number} is ready for a person to review and merge: ${evidence}.`);
}

export function requireEvidence({ checks, record, pull }: Review): Decision | undefined {
  if (checks.required > 0 || record.work.delivery.verdict?.checks.length) return undefined;
  return needsYou(
    `A person must merge pull request ${pull.number}: with no verify command and no required check, nothing vouches for it.`,
  );
}

export function requireFeedbackAnswered({ record: { work }, pull }: Review): Decision | undefined {
  const open = work.messages.filter(({ kind, answer }) => kind === 'feedback' && !answer?.told).length;
  if (open === 0) return undefined;
  return needsYou(
    `Pull request ${pull.number} has ${plural(open, 'review comment')} with no answer. Use /control tell, or merge it yourself.`,
  );
}

/** A workflow that is queued, or between two jobs, has no check to show for it. */
export function requireWorkflowsEnded(review: Review): Decision | undefined {
  const { about, pull } = review;
  if (!about.idleWorkflows?.length) return undefined;
  const overdue = `Not finished: ${named(about.idleWorkflows)}.`;
  const waiting = untilDeadline(review, `Pull request ${pull.number} waits for its checks.`, overdue);
  return { ...waiting, step: { ...waiting.step, name: 'wait', polls: true } };
}

/** Counted here as well as by GitHub, whose verdict an admin's token can bypass, and which may keep a stale approval. */
export function requireApprovals({ about: { rules, opinions, gate }, pull }: Review): Decision | undefined {
  const required = Math.max(rules.approvals, gate?.reviewDecision ? 1 : 0);
  const given = opinions.filter(({ approves, sha }) => approves && sha === pull.headSha).length;
  const waitsFor = (what: string): Decision => inReview(`Pull request ${pull.number} waits for ${what}.`);
  if (given < required) return waitsFor(`${plural(required - given, 'approval')} of ${short(pull.headSha)}`);
  if (gate?.reviewDecision === 'REVIEW_REQUIRED') return waitsFor("a review that the branch's rules require");
  if (rules.resolvedThreads && gate?.openThreads)
    return waitsFor(`${plural(gate.openThreads, 'review thread')} to be resolved`);
  return undefined;
}

export function isMergeable({ draft, mergeable, mergeState }: PullState, rules: BranchRules): boolean {
  // Nothing bypasses a rule on its way into a queue, and the queue itself is a rule that can show as blocking.
  const isOpen = MERGEABLE_STATES.includes(mergeState) || (rules.mergeQueue && mergeState === 'blocked');
  return isOpen && mergeable === true && !draft;
}

export function requireMergeable({ about: { gate, rules }, pull }: Review): Decision | undefined {
  const { number, draft, mergeState } = pull;
  if (draft) return inReview(`Pull request ${number} is a draft.`);
  if (isMergeable(pull, rules) && gate?.headSha === pull.headSha) return undefined;
  if (isMergeable(pull, rules) || pull.mergeable === null || mergeState === 'unknown')
    return inReview(`Waiting for GitHub to work out whether pull request ${number} can be merged.`, { polls: true });
  return inReview(`GitHub reports pull request ${number} as ${mergeState}, and Control bypasses no rule.`);
}

export function requireGreenBase(review: Review): Decision | undefined {
  const { about, policy, pull } = review;
  if (!about.base || 'unreadable' in about.base) {
    const reason = `The checks on ${pull.base} cannot be read. ${about.base?.unreadable ?? ''}`.trim();
    return untilDeadline(review, reason, reason);
  }
  const { failed } = tally(about.base.checks, about.rules.checks, policy);
  return failed.length > 0 ? inReview(`Automatic merges wait while ${pull.base} is red: ${named(failed)}.`) : undefined;
}

export function requireMethod({ about, pull }: Review): Decision | undefined {
  if (methodFor(about.rules.methods) || about.rules.mergeQueue || about.gate?.hasQueue) return undefined;
  return needsYou(`The repository's settings and the rules of ${pull.base} leave no way to merge.`);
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
