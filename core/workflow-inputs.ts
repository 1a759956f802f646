// What the workflows and their activities hand to each other. All of it is recorded in histories.

import type { Command, IssueStatus } from './messages.ts';
import type { IssueRef } from './names.ts';
import type { Outage } from './queue/state.ts';
import type { Recovery } from './settings.ts';
import type { CommitStep, GraphStep, SessionStep, Step, StepEnd } from './step.ts';

export interface Timing {
  heartbeatTimeout: number;
  hostTimeout: number;
  backoff: number;
  poll: number;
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
  | ({ outcome: 'over' } & StepEnd)
  | { outcome: 'interrupted' }
  /** `host` has the workspace, which need not be the one that was tried. */
  | { outcome: 'paused'; outage: Outage; host: string | undefined };

export function over(end: StepEnd): AttemptOutcome {
  return { outcome: 'over', ...end };
}
