import type { Review } from './review.ts';

/** Whether a person has approved this very head since then, by a review or `/control approve SHA`. A bot is no person. */
export function isApprovedByPerson({ record: { work }, about, head }: Review, since?: number): boolean {
  const approvals = [...about.opinions.filter(({ approves, bot }) => approves && !bot), work.delivery.approved];
  // GitHub's times are whole seconds.
  const isRecent = (at = ''): boolean => since === undefined || Date.parse(at) >= Math.floor(since / 1000) * 1000;
  return approvals.some((approval) => approval?.sha === head.sha && isRecent(approval.at));
}
