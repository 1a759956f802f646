import type { Head } from '../issue/state.ts';
import type { Need } from '../needs.ts';
import { type Facts, needsYou } from '../rule.ts';
import type { PullState } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import { formatDuration, listSome, oneLine } from '../wording/text.ts';
import type { CheckTally } from './checks.ts';
import type { MergePolicy, PullFacts } from './facts.ts';

/** The facts about a pull request whose head is published and verified. */
export interface Published extends Facts {
  pull: PullState;
  about: PullFacts;
  head: Head;
}

/** The same, with a valid policy and checks that could be read. */
export interface Review extends Published {
  policy: MergePolicy;
  checks: CheckTally;
}

export const ASK_FOR_ACCESS = 'Whoever runs Control can find the missing permission with doctor.';

export function inReview(reason: string, wait: { forMs?: number; polls?: boolean } = {}): Decision {
  return { step: { name: 'wait', ...wait }, phase: 'in-review', reason };
}

/** It is in review as usual, and nothing more happens until a person acts. */
export function inReviewFor(need: Need, reason: string): Decision {
  return { ...inReview(reason), need };
}

/**
 * Waits until the deadline for checks, and asks a person after it. It ends by itself if its cause does. The time counts
 * from `since`, unless the wait for the head's checks began later, as it does with a retry.
 */
export function untilDeadline(
  { settings, now, head }: Pick<Published, 'settings' | 'now' | 'head'>,
  waiting: string,
  overdue: string,
  { since = 0, polls }: { since?: number | undefined; polls?: boolean } = {},
): Decision {
  const { checks_deadline: deadline } = settings.pull_requests;
  const forMs = Math.max(head.since, since) + deadline - now;
  const looks = polls ? { polls } : {};
  if (forMs > 0) return inReview(waiting, { forMs, ...looks });
  const reason = `After ${formatDuration(deadline)} (pull_requests.checks_deadline): ${overdue}`;
  return needsYou('overdue', reason, { name: 'wait', ...looks });
}

export function named(checks: ({ name: string } | string)[]): string {
  const names = checks.map((check) => oneLine(typeof check === 'string' ? check : check.name, 60));
  return listSome([...new Set(names)], 8);
}
