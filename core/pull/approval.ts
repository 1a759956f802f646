import type { Review } from './review.ts';

/** Whether a person has approved this very head, by a review or by `/control approve SHA`. A bot is no person. */
export function isApprovedByPerson({ record: { work }, about, head }: Review): boolean {
  const isReviewed = about.opinions.some(({ approves, bot, sha }) => approves && !bot && sha === head.sha);
  return isReviewed || work.delivery.approved?.sha === head.sha;
}
