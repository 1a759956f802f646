import type { Reproduction } from '../issue/state.ts';

export const LOGIN = /^[a-z\d][\w-]{0,38}$/i;

export const OUTCOME_BLOCK = 'control-outcome';

/** What one pull request was meant to achieve, and what is known of whether it did. It is never removed. */
export interface Outcome {
  round: number;
  intent: Intent;
  /** Oldest first. The last one applies. */
  plans: RecordedOutcomePlan[];
  prevention?: Reproduction | undefined;
  /** Set at the merge, from which the window counts. */
  delivered?: { at: string; headSha: string };
  evidence: Evidence[];
  deferred: Deferred[];
  /** The owner has asked a provider, which has not answered yet. */
  asked?: Observation | undefined;
  /** Why that provider gave no evidence. */
  handoff?: string | undefined;
  /** About the last command, if it was refused. */
  note?: string | undefined;
}

/** What the coordinator says of its work. */
export interface Intent {
  goal?: string;
  constraints?: string[];
  bet?: string;
  nextBet?: string;
  /** A command that shows the fault, and the files of the change that it needs in order to run. */
  reproduction?: { command: string; files: string[] };
  /** It becomes the plan if the change is material and has none. */
  draft?: Omit<Terms, 'owner'>;
}

export interface Terms {
  owner: string;
  /** In milliseconds. */
  window: number;
  success: string;
  failure: string;
  if_unavailable: string;
}

/** Version 1 is kept as written, and nothing is judged by it. */
export type OutcomePlan = { version: 2; terms: Terms } | { version: 1; text: string };

/** What a control-outcome block came to. */
export type OutcomePlanBlock = { value: OutcomePlan } | { problems: string[] };

export type RecordedOutcomePlan = OutcomePlan & { by: string; at: string; from: 'issue' | 'coordinator' | 'revision' };

export const EVIDENCE_CLASSES = ['recurrence', 'product'] as const;
export type EvidenceClass = (typeof EVIDENCE_CLASSES)[number];

export interface Evidence {
  class: EvidenceClass;
  /** `success` is that the fault stayed away, or that the criteria were met. */
  result: 'success' | 'failure';
  /** How many occasions there were on which it could have gone wrong. */
  events?: number;
  note: string;
  by: string;
  at: string;
  /** The plan's criteria have changed since. */
  outdated?: boolean;
}

export interface Observation {
  id: string;
  class: EvidenceClass;
  scope?: string | undefined;
  by: string;
}

export interface Deferred {
  improvement: string;
  revisitOn: string;
}

/** The part of the record that these functions read. */
type Rounds = { outcomes: Outcome[]; work: { round: number } };

/** That of the work under way. */
export function outcomeOf({ outcomes, work }: Rounds): Outcome | undefined {
  return outcomes.find(({ round }) => round === work.round);
}

export function ensureOutcome(record: Rounds): Outcome {
  const outcome = outcomeOf(record) ?? emptyOutcome(record.work.round);
  if (!record.outcomes.includes(outcome)) record.outcomes.push(outcome);
  return outcome;
}

export function emptyOutcome(round: number): Outcome {
  return { round, intent: {}, plans: [], evidence: [], deferred: [] };
}

/** Evidence is about what has been merged, even when the next pull request is on its way. */
export function lastDelivered({ outcomes }: Rounds, round?: number): Outcome | undefined {
  return outcomes.findLast((outcome) => outcome.delivered && outcome.round === (round ?? outcome.round));
}

export function termsOf(outcome: Outcome | undefined): Terms | undefined {
  const plan = outcome?.plans.at(-1);
  return plan?.version === 2 ? plan.terms : undefined;
}
