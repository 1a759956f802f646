// The steps, and all else that workflows and activities hand to each other. All of it is recorded in histories.

import type { Command, IssueStatus, Status } from './messages.ts';
import type { IssueRef } from './names.ts';
import type { Outage } from './queue/state.ts';
import type { Recovery } from './settings.ts';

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
  /** In place of an agent, this step runs while the slot is held. */
  checks?: CommitStep & { name: 'verify' | 'merge' };
}

/** Keeps the open sessions of the graph's nodes running. */
export interface GraphStep extends Pick<SessionStep, 'rank' | 'since'> {
  name: 'graph';
}

export interface NodeSession extends Omit<SessionStep, keyof GraphStep> {
  notBefore?: number | undefined;
}

/** Each is the activity of the same name, and is about one commit. */
export interface CommitStep {
  name:
    | 'verify'
    | 'publish'
    | 'describe'
    | 'sync'
    | 'triage'
    | 'answer'
    | 'merge'
    | 'dequeue'
    | 'readback'
    | 'challenge'
    | 'observe'
    | 'effect';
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
  /** Reads the graph that the Issue asks for. */
  | { name: 'plan' }
  | { name: 'postPlan' }
  | { name: 'postAnswer' }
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

export const NOT_NEEDED: StepEnd = { ended: 'not-needed', summary: 'The Issue has moved on.' };
export const MERGE_LOCK_HELD: StepEnd = { ended: 'merge-lock-held', summary: 'Another Issue is being merged.' };

/** How often a running session's spend is brought up to date in its status. */
export const SHOW_SPEND_EVERY_MS = 2 * 60_000;

export interface Timing {
  heartbeatTimeout: number;
  hostTimeout: number;
  backoff: number;
  poll: number;
}

/** A session waits for its host either way, so little is gained by noticing early that the host is silent. */
export function sessionHeartbeatTimeout({
  heartbeatTimeout,
  hostTimeout,
}: Pick<Timing, 'heartbeatTimeout' | 'hostTimeout'>): number {
  return Math.max(heartbeatTimeout, hostTimeout / 2);
}

export function timingOf({ recovery, discovery }: { recovery: Recovery; discovery: { every: number } }): Timing {
  const { heartbeat_timeout: heartbeatTimeout, host_timeout: hostTimeout, backoff } = recovery;
  return { heartbeatTimeout, hostTimeout, backoff, poll: discovery.every };
}

export interface IssueInput {
  issue: IssueRef;
  timing: Timing;
  /** Carried over by continue-as-new. */
  orders?: Command[];
  status?: IssueStatus;
}

export interface Assessment {
  step: Step;
  status: IssueStatus;
  /** When an earlier workflow entered this phase. */
  since?: string | undefined;
  /** The Issue under its repository's current name. */
  issue: IssueRef;
  /** Its current name, and the one in control.yaml. */
  repoNames: string[];
  timing: Timing;
  /** Whether the Issue has a run to report on, and can still be written to. */
  reports: boolean;
  pullOpen: boolean;
  /** Changes when the status comment has more to say, though the status is the same. */
  revision: string;
}

/** The part of an assessment that a step can sometimes make itself. */
export type NextStep = Pick<Assessment, 'step' | 'status'>;

export interface SessionInput {
  issue: IssueRef;
  repoNames: string[];
  step: SessionStep;
  timing: Timing;
}

export interface GraphInput extends Omit<SessionInput, 'step'> {
  step: GraphStep;
}

export interface CommitInput extends Omit<CommitStep, 'name'> {
  issue: IssueRef;
}

export interface AttemptInput {
  issue: IssueRef;
  session: number;
  node?: string | undefined;
  nonce: string;
  probes: string[];
}

export type AttemptOutcome =
  /** The record says how it ended, or that it is no longer wanted. */
  | ({ outcome: 'over'; next?: NextStep | undefined } & StepEnd)
  | { outcome: 'interrupted' }
  /** `host` has the workspace, which need not be the one that was tried. */
  | { outcome: 'paused'; outage: Outage; host: string | undefined };

export function over(end: StepEnd): AttemptOutcome {
  return { outcome: 'over', ...end };
}
