import type { Status } from './messages.ts';

export interface SessionStep {
  name: 'session';
  session: number;
  /** Lower goes first. */
  rank: number;
  since: number;
  agent: string;
  endpoint: string;
  host?: string | undefined;
  /** Its role, as `roleId` spells it. */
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
   * `merge`: the merge result has been tested.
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

/** What a step returns, so that a workflow's history shows how it ended. */
export interface StepEnd {
  /** The event that it applied, or why there was none. */
  ended: string;
  summary?: string;
}

export const NOT_NEEDED: StepEnd = {
  ended: 'not-needed',
  summary: 'The Issue has moved on since this step was chosen.',
};
export const MERGE_LOCK_HELD: StepEnd = {
  ended: 'merge-lock-held',
  summary: 'Another Issue is merging into the base.',
};
