// An Issue's life, from label to merge. A webhook wakes its workflow, whose `assess` activity reads GitHub, applies
// that to the record (`issue/intake.ts`), and goes down these lists. The first rule that returns a decision names the
// one next step, or says what the Issue waits for.

import { requireTrustedChecks } from './evidence/rules.ts';
import { featureRules, withFeatures } from './features.ts';
import { requireChosenBase } from './issue/base.ts';
import { describePull } from './issue/description.ts';
import { type IssueRecord, isActive } from './issue/record.ts';
import * as work from './issue/rules.ts';
import * as withdrawal from './issue/withdrawal.ts';
import { unlessDismissed } from './issue/without-run.ts';
import * as merged from './pull/after-merge.ts';
import * as ci from './pull/ci-rules.ts';
import * as pull from './pull/follow.ts';
import * as merging from './pull/merge-rules.ts';
import type { Published, Review } from './pull/review.ts';
import { type Facts, firstDecision, type Rule } from './rule.ts';
import type { Settings } from './settings.ts';
import { type Gone, NOTHING_READ, type Snapshot } from './snapshot.ts';
import type { Decision } from './step.ts';

export function decide(snapshot: Snapshot | Gone, record: IssueRecord, settings: Settings, now: number): Decision {
  if ('gone' in snapshot) return { step: { name: 'end' }, phase: 'stopped', reason: snapshot.gone };
  const given = { snapshot, settings, now, priority: work.priorityOf(snapshot, record, settings, now) };
  if (!isActive(record)) {
    const decision = firstDecision(WITHOUT_A_RUN, { ...given, record });
    return decision ? unlessDismissed(decision, record) : work.waitForLabel(snapshot, record);
  }
  const facts = { ...given, record };
  return withFeatures(firstDecision(MAKE_THE_CHANGE, facts) ?? pull.withPublishedHead(facts, followPull), facts);
}

/** The decision to verify, if that is due. It changes nothing on GitHub, which is read again before a push. */
export function decideWithoutGitHub(record: IssueRecord, settings: Settings, now: number): Decision | undefined {
  if (!isActive(record)) return undefined;
  const decision = decide(NOTHING_READ, record, settings, now);
  return decision.step.name === 'verify' ? decision : undefined;
}

/** 1. A trusted label has started a run (`issue/approve.ts`). These rules take it to a pull request, and repair that. */
const MAKE_THE_CHANGE: Rule<Facts>[] = [
  pull.leaveMergeQueue,
  withdrawal.closeReplacedPull,
  withdrawal.warnOnPull,
  pull.answerReviewers,
  work.waitForPerson,
  work.finishPublishing,
  requireChosenBase,
  work.waitForDependencies,
  ...featureRules('beforeSession'),
  work.takeInPushedCommits,
  withdrawal.replayOnBase,
  work.runSession,
  withdrawal.keepWithdrawnOut,
  work.verifyCandidate,
  ...featureRules('beforePublish'),
  work.publishCandidate,
  describePull,
  ...featureRules('afterPublish'),
];

/** 2. The pull request's head is published and verified. */
const KEEP_IT_MERGEABLE: Rule<Published>[] = [pull.waitInMergeQueue, pull.catchUpWithBase];

/** 3. CI and the reviewers judge that head. A failure or a review opens a session, which leads back to 1. */
const GET_IT_ACCEPTED: Rule<Review>[] = [
  ...featureRules('beforeCi'),
  pull.waitForLeftFeedback,
  ci.refreshFromBase,
  ci.triageFailures,
  ci.reportStuckChecks,
  ci.awaitChecks,
  ci.awaitFirstCheck,
  ...featureRules('afterCi'),
  merging.requireNoChangeRequest,
  merging.requireRulesWithinReach,
  requireTrustedChecks,
  merging.leaveMergeToPerson,
  merging.requireEvidence,
  merging.requireFeedbackAnswered,
  ...featureRules('beforeMerge'),
  merging.requireApprovals,
  merging.requireMergeable,
  merging.requireGreenBase,
  merging.requireMethod,
];

/** 4. When no rule of 2 or 3 objects, Control tests the head merged with its base, and merges it. */
function followPull(published: Published): Decision {
  const acceptAndMerge = (review: Review): Decision => firstDecision(GET_IT_ACCEPTED, review) ?? merging.merge(review);
  return firstDecision(KEEP_IT_MERGEABLE, published) ?? pull.withCheckResults(published, acceptAndMerge);
}

/** 5. It is merged, whoever merged it. Or its run was stopped, or never began. */
const WITHOUT_A_RUN: Rule<Facts<IssueRecord>>[] = [
  merged.confirmMerge,
  ...featureRules('afterRun'),
  merged.reportMerge,
  pull.leaveMergeQueue,
];
