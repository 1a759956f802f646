// The rules for an open pull request that come before its checks are judged.

import { untoldAnswers } from '../issue/feedback.ts';
import { type IssueRecord, isActive } from '../issue/record.ts';
import { short } from '../names.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { oneLine, plural } from '../wording/text.ts';
import { tally } from './checks.ts';
import { mergeBaseIn } from './ci-rules.ts';
import { ASK_FOR_ACCESS, type Published, type Review, untilDeadline } from './review.ts';

/** The queue would merge it whatever Control has learnt since. */
export function leaveMergeQueue({ record }: Facts<IssueRecord>): Decision | undefined {
  const { session, blocker, delivery } = record.work;
  if (delivery.state !== 'open' || !delivery.head?.mergeQueue) return undefined;
  if (isActive(record) && !session && !blocker && !delivery.withdrawn) return undefined;
  const reason = `Taking pull request ${delivery.pull.number} out of the merge queue.`;
  return { step: { name: 'dequeue', sha: delivery.head.sha }, phase: 'merging', reason };
}

export function answerReviewers({ record: { work } }: Facts): Decision | undefined {
  const { head, pull } = work.delivery;
  if (!head || !pull || untoldAnswers(work).length === 0) return undefined;
  return { step: { name: 'answer', sha: head.sha }, phase: 'verifying', reason: 'Answering the review.' };
}

/** Goes on only once GitHub shows the commit that Control verified and published. */
export function withPublishedHead(facts: Facts, next: (published: Published) => Decision): Decision {
  const { pull, about } = facts.snapshot;
  const { head, verdict, pull: known } = facts.record.work.delivery;
  if (!known) return needsYou('no-change', 'There is no change and no pull request.');
  if (pull && about && head?.sha === pull.headSha && verdict?.sha === head.sha)
    return next({ ...facts, pull, about, head });
  const shown = pull ? `GitHub shows ${short(pull.headSha)} as its head` : 'GitHub does not show it';
  const verified = verdict ? `Control published ${short(verdict.sha)}` : 'Control has published nothing to it';
  const cause = `${shown}, and ${verified}.`;
  const overdue = `Pull request ${known.number} cannot be followed: ${cause} Push to its branch, use /control tell, or close it.`;
  if (!head) return needsYou('fault', overdue, { name: 'wait', polls: true });
  return untilDeadline({ ...facts, head }, `Reading pull request ${known.number}: ${cause}`, overdue, { polls: true });
}

export function waitInMergeQueue(published: Published): Decision | undefined {
  const { head, pull } = published;
  if (head.mergeQueue?.state !== 'queued') return undefined;
  const reason = `Pull request ${pull.number} is in the merge queue.`;
  const overdue = `Pull request ${pull.number} is still in the merge queue. Check that the required workflows run for merge_group.`;
  const waiting = untilDeadline(published, reason, overdue, { polls: true });
  return waiting.phase === 'in-review' ? { ...waiting, phase: 'merging' } : waiting;
}

export function catchUpWithBase({ head, pull, about }: Published): Decision | undefined {
  // A mistake in the base's policy would fail the merged commit's verification.
  if ('problems' in about.policy) return undefined;
  if (head.baseTaken !== about.baseSha) {
    if (pull.mergeable === false) return mergeBaseIn(head, `Merging ${pull.base} in, as the two conflict.`);
    if (pull.mergeState === 'behind') return mergeBaseIn(head, `Merging ${pull.base} in, as its rules require.`);
    const fails = `${short(head.sha)} fails verification once merged with it`;
    if (head.failsWithBase) return mergeBaseIn(head, `Merging ${pull.base} in, as ${fails}.`);
  }
  if (!head.failsWithBase) return undefined;
  return needsYou(
    'unverified',
    `${short(head.sha)} fails the verify commands that .github/control.yaml now has on ${pull.base}. Use /control tell or /control retry.`,
  );
}

/** Goes on only with a valid policy and checks that could be read: missing evidence is never a pass. */
export function withCheckResults(published: Published, next: (review: Review) => Decision): Decision {
  const { pull, about } = published;
  const { policy, rules, head } = about;
  if ('problems' in policy)
    return needsYou('policy', `The policy on ${pull.base} has a mistake: ${oneLine(policy.problems.join('; '), 600)}`);
  if ('unreadable' in head || rules.unreadable) {
    const reason =
      'unreadable' in head
        ? `Its checks cannot be read. ${head.unreadable}`
        : `Its required checks cannot be read. ${rules.unreadable}`;
    return untilDeadline(published, reason, `${reason} ${ASK_FOR_ACCESS}`, { polls: true });
  }
  const decision = next({ ...published, policy, checks: tally(head.checks, rules.checks, policy) });
  // No event says when GitHub has finished looking for conflicts.
  if (decision.step.name === 'wait' && pull.mergeable === null) decision.step.polls = true;
  return decision;
}

export function waitForLeftFeedback({ record: { work }, pull }: Review): Decision | undefined {
  const { leftForPerson } = work.delivery;
  if (!leftForPerson) return undefined;
  const what = `${plural(leftForPerson.count, 'review comment')} on pull request ${pull.number}`;
  return needsYou(
    'feedback',
    `The agent left ${what} to a person. Reply there, approve it, or comment /control retry.`,
  );
}
