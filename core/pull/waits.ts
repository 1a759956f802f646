// When each wait for GitHub or CI began. A pull request may have been open for days by then, so each has its own clock.

import type { Head } from '../issue/state.ts';
import type { PullState } from '../snapshot.ts';
import { type CheckTally, tally } from './checks.ts';
import type { MergePolicy, PullFacts } from './facts.ts';
import { isMergeable, isUndecided, missingReview } from './merge-rules.ts';

interface Reading {
  pull: PullState;
  about: PullFacts;
  policy: MergePolicy;
  checks: CheckTally;
}

export function noteWaits(head: Head, { pull, about, policy, checks }: Reading, now: number): void {
  const { base, gate, rules } = about;
  const waits = { ...head.waits };
  const note = (wait: keyof typeof waits, isWaiting: boolean): void => {
    if (isWaiting) waits[wait] ??= now;
    else delete waits[wait];
  };
  // A review or a label can start a workflow long after the others have passed.
  if (head.wasGreen && !checks.green) head.since = now;
  head.wasGreen = checks.green && checks.counted.length > 0;

  const isDue = checks.green && policy.merge === 'auto' && !pull.draft;
  note('mergeability', isDue && isUndecided(pull, about));
  // Each push to the base makes it unknown for a moment, which must not start the other clocks again.
  if (!waits.mergeability) {
    const isObjected = about.opinions.some(({ approves }) => !approves) || gate?.reviewDecision === 'CHANGES_REQUESTED';
    note('blocked', isDue && !isMergeable(pull, rules) && !isObjected && !missingReview(pull, about));
    note('base', !!base && 'checks' in base && tally(base.checks, rules.checks, policy).failed.length > 0);
  }
  head.waits = waits;
}

/** Workflows for `pull_request` start only now, so checks that a push brought earlier may not be all. */
export function expectNewChecks(head: Head, grace: number, now: number): void {
  // Just after the push no check can have ended, so there is nothing to make up for.
  head.graceUntil = now + Math.min(grace, now - head.since);
  head.since = now;
}
