import type { Status } from './messages.ts';
import type { LiveRecord } from './record/record.ts';
import type { Settings } from './settings.ts';
import type { Snapshot } from './snapshot.ts';

export interface SessionStep {
  name: 'session';
  session: number;
  /** Lower goes first. */
  rank: number;
  since: number;
  agent: string;
  endpoint: string;
  host?: string | undefined;
  /** Whose it is, unless the coordinator's. */
  node?: string;
  /** Locks that come with its slot. */
  resources?: string[];
}

/** Keeps the open sessions of the graph's nodes running. */
export interface GraphStep extends Pick<SessionStep, 'rank' | 'since'> {
  name: 'graph';
}

export interface NodeSession extends Omit<SessionStep, keyof GraphStep> {
  notBefore?: number | undefined;
}

/** Reads the graph that the Issue asks for. */
export interface PlanStep {
  name: 'plan';
}

/** Each is the activity of the same name, and is about one commit. */
export interface CommitStep {
  name:
    | 'verify'
    | 'publish'
    | 'sync'
    | 'triage'
    | 'answer'
    | 'merge'
    | 'dequeue'
    | 'readback'
    | 'challenge'
    | 'observe';
  sha: string;
  /**
   * `sync`: bring the base in, replay the work on it, or warn on or close a pull request with a withdrawn commit.
   * `merge`: nothing is left to prove.
   */
  aim?: 'merge-base' | 'replay' | 'warn' | 'close' | 'proven';
}

export type Step =
  | SessionStep
  | GraphStep
  | PlanStep
  | CommitStep
  /** With `polls`, no event is sure to end the wait, so the workflow looks again by itself. */
  | { name: 'wait'; forMs?: number; polls?: boolean }
  | { name: 'end' };

export interface Decision extends Status {
  step: Step;
}

export interface Facts {
  snapshot: Snapshot;
  record: LiveRecord;
  settings: Settings;
  now: number;
}

/** The first rule that speaks decides. */
export function firstOf<Given>(rules: ((facts: Given) => Decision | undefined)[], facts: Given): Decision | undefined {
  for (const rule of rules) {
    const decision = rule(facts);
    if (decision) return decision;
  }
  return undefined;
}
