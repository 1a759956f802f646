import { isAtOrAfter } from '../github-time.ts';
import type { Review } from './review.ts';

/** Whether a person has approved this very head since then, by a review or `/control approve SHA`. A bot is no person. */
export function isApprovedByPerson({ record: { work }, about, head }: Review, since?: number): boolean {
  const approvals = [...about.opinions.filter(({ approves, bot }) => approves && !bot), work.delivery.approved];
  const isRecent = (at = ''): boolean => since === undefined || isAtOrAfter(at, since);
  return approvals.some((approval) => approval?.sha === head.sha && isRecent(approval.at));
}
