import type { IssueRecord } from '../issue/record.ts';
import { short } from '../names.ts';
import { receiptOf } from '../pull/after-merge.ts';
import { isApprovedByPerson } from '../pull/approval.ts';
import { inReviewFor, type Review } from '../pull/review.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { lastDelivered, outcomeOf } from './outcome.ts';

export function lacksPlan(record: IssueRecord): boolean {
  return record.work.route?.name === 'material' && !outcomeOf(record)?.plans.length;
}

export function requirePlan({ record, pull }: Review): Decision | undefined {
  if (!lacksPlan(record)) return undefined;
  return needsYou(
    'outcome-plan',
    `Pull request ${pull.number} is a material change, and the agent drafted no outcome plan, which says how to tell later whether it worked. Comment /control retry to ask it again, or give your own with /control outcome revise and a control-outcome block.`,
  );
}

/** The challenge is evidence, and a bot is no person: neither stands in for this. */
export function requirePersonsApproval(review: Review): Decision | undefined {
  const { record, head, pull } = review;
  if (record.work.route?.name === 'routine' || isApprovedByPerson(review)) return undefined;
  const how = `by a review, or the comment /control approve ${short(head.sha)}`;
  return inReviewFor(
    'approval',
    `Pull request ${pull.number} is a material change, and waits for a person's approval of its head: ${how}.`,
  );
}

/** The owner's question to a provider, which can come long after the run has ended. */
export function askObserver({ record }: Facts<IssueRecord>): Decision | undefined {
  const { asked, delivered } = lastDelivered(record) ?? {};
  if (!asked || !delivered) return undefined;
  const reason = `Asking a monitoring tool whether ${asked.class === 'product' ? 'the change achieved its goal' : 'the problem came back'}.`;
  return { step: { name: 'observe', sha: delivered.headSha }, phase: 'done', reason };
}

/** What is wrong with the merge itself goes first. */
export function reportNoEvidence({ record }: Facts<IssueRecord>): Decision | undefined {
  const receipt = record.run.cause === 'merged' ? receiptOf(record) : undefined;
  const handoff = outcomeOf(record)?.handoff;
  if (!handoff || !receipt?.onBase || receipt.withdrawn) return undefined;
  const reason = `Pull request ${receipt.pullRequest} was merged, but no evidence was had. ${handoff}`;
  return needsYou('after-merge', reason, { name: 'end' });
}
