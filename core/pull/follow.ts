import { requireChallenge, requirePlan } from '../contract/rules.ts';
import { short } from '../names.ts';
import { type Decision, type Facts, firstOf } from '../step.ts';
import { oneLine, plural } from '../wording/text.ts';
import { tally } from './checks.ts';
import { CI_RULES, mergeBaseIn } from './ci-rules.ts';
import { MERGE_RULES, merge } from './merge-rules.ts';
import { inReview, needsYou, type Review, untilDeadline } from './review.ts';

const RULES = [requireChallenge, waitForHandedFeedback, ...CI_RULES, requirePlan, ...MERGE_RULES];

/** The next step for a pull request that no unpublished work is on its way to. */
export function followPull(facts: Facts): Decision {
  const { pull, about } = facts.snapshot;
  const { head, published, pull: known } = facts.record.work;
  if (!known) return needsYou('There is no change and no pull request.');
  if (!pull || !about || head?.sha !== pull.headSha || published?.sha !== head.sha || !published.passed) {
    return inReview(`Reading pull request ${known.number}.`, { polls: true });
  }
  if (head.queued) {
    const reason = `Pull request ${pull.number} is in the merge queue.`;
    const waiting = untilDeadline(
      { ...facts, head },
      reason,
      `Pull request ${pull.number} is still in the merge queue.`,
    );
    return waiting.phase === 'in-review' ? { step: { name: 'wait', polls: true }, phase: 'merging', reason } : waiting;
  }

  const { policy, rules } = about;
  if ('problems' in policy)
    return needsYou(`The policy on ${pull.base} has a mistake: ${oneLine(policy.problems.join('; '), 600)}`);
  if (head.baseTaken !== about.baseSha) {
    if (pull.mergeable === false) return mergeBaseIn(head, `Merging ${pull.base} in, as the two conflict.`);
    if (pull.mergeState === 'behind') return mergeBaseIn(head, `Merging ${pull.base} in, as its rules require.`);
    if (head.failsWithBase)
      return mergeBaseIn(head, `Merging ${pull.base} in, as ${short(head.sha)} does not pass together with it.`);
  }
  if (head.failsWithBase) {
    return needsYou(
      `${short(head.sha)} does not pass the commands that ${pull.base} has now. Use /control tell or /control retry.`,
    );
  }

  if ('unreadable' in about.head || rules.unreadable) {
    const what =
      'unreadable' in about.head
        ? `checks cannot be read. ${about.head.unreadable}`
        : `required checks cannot be read. ${rules.unreadable}`;
    return untilDeadline({ ...facts, head }, `Its ${what}`, `Its ${what}`);
  }
  const review: Review = {
    ...facts,
    pull,
    about,
    policy,
    head,
    checks: tally(about.head.checks, rules.checks, policy),
  };
  const decision = firstOf(RULES, review) ?? merge(review);
  // No event says when GitHub has finished looking for conflicts.
  if (decision.step.name === 'wait' && pull.mergeable === null) decision.step.polls = true;
  return decision;
}

function waitForHandedFeedback({ record: { work }, pull }: Review): Decision | undefined {
  if (!work.handed) return undefined;
  const what = `${plural(work.handed.count, 'review comment')} on pull request ${pull.number}`;
  return needsYou(`The agent left ${what} to a person. Reply there, approve it, or comment /control retry.`);
}
