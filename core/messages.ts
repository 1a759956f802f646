// The statuses and commands that signals and queries carry. Operators' scripts depend on the phases and fields.

import type { ChangeEvidence } from './evidence/evidence.ts';
import type { NodeView } from './graph/view.ts';
import type { Need } from './needs.ts';
import type { Receipt } from './pull/receipt.ts';

export const PHASES = [
  'blocked',
  'queued',
  'working',
  'verifying',
  'in-review',
  'merging',
  'needs-you',
  'stopped',
  'done',
] as const;
export type Phase = (typeof PHASES)[number];

/** Whether the phase passes with nobody having to act. */
export function isPassing(phase: Phase): boolean {
  return ['blocked', 'queued', 'working', 'verifying', 'merging'].includes(phase);
}

export interface Status {
  phase: Phase;
  reason: string;
  /** Set when it waits for a person, which it can also do in review or while other nodes work. */
  need?: Need | undefined;
}

/** Whether it belongs in the inbox. */
export function waitsForPerson({ phase, need }: Status): boolean {
  return phase === 'needs-you' || (need !== undefined && phase !== 'stopped');
}

/** The answer to an Issue's `status` query, and its workflow's memo. */
export interface IssueStatus extends Status {
  issue: string;
  title: string;
  url: string;
  workflowId: string;
  agent: string | null;
  pullRequest: string | null;
  headSha: string | null;
  tokens: number;
  sessions: number;
  /** In US dollars, unless a model had no price. */
  cost: number | null;
  approvedAt: string | null;
  /** When it entered its phase. */
  since?: string;
  profile?: string | undefined;
  route?: 'routine' | 'material' | undefined;
  /** While the work is a graph, and after. */
  nodes?: NodeView[];
  /** Of the last commit that Control published. */
  evidence?: ChangeEvidence | undefined;
  /** Once the pull request is merged. */
  receipt?: Receipt;
  /** How many people's messages the agent has not had yet. */
  keptMessages?: number | undefined;
  /** About the last signal that was ignored. */
  note?: string;
}

/** The status of an Issue that has not been read yet. */
export function firstStatus(issue: string, workflowId: string): IssueStatus {
  const nothing = { title: '', url: '', agent: null, pullRequest: null, headSha: null, cost: null, approvedAt: null };
  return { issue, workflowId, phase: 'queued', reason: 'Reading the Issue.', tokens: 0, sessions: 0, ...nothing };
}

export const WAITING_FOR_SLOT = 'Waiting for a slot.';

export const MAX_TELL_LENGTH = 16_384;

export const COMMAND_NAMES = ['stop', 'retry', 'tell', 'approve', 'allow', 'dismiss'] as const;
export const MAX_PATH_LENGTH = 500;

export interface Command {
  id: string;
  name: (typeof COMMAND_NAMES)[number];
  by: string;
  text?: string;
  /** For one node of the graph, not the whole Issue. */
  node?: string | undefined;
  /** What is approved, the path that is allowed, or the need that is dismissed. */
  subject?: string;
  /** When an approval was given, and to which version of a plan. */
  at?: string;
  version?: number | undefined;
}

/** As the API sends it. Two with the same `key` are carried out once. */
export type SentCommand = Omit<Command, 'id'> & { key?: string | undefined };

/** The type of the failure that asks for a wait. Its details: the milliseconds, and whether news may end it. */
export const RATE_LIMITED = 'RateLimited';
/** The type of a failure that trying again cannot mend. */
export const PERMANENT = 'Permanent';
/** The type of the failure with which a worker ends the attempts of its killed predecessor. */
export const RESTARTED = 'Restarted';
