import { branchName, type IssueRef } from '../names.ts';

export const RECORD_FORMAT = 1;

/** All that Control knows of one Issue. It lives in the store and outlives every workflow. */
export interface IssueRecord extends IssueRef {
  format: typeof RECORD_FORMAT;
  /** Every label event that was judged, refused ones too, so that none is acted on twice. */
  approvals: Approval[];
  /** Every session that started an agent, over the Issue's whole life. */
  spend: SessionSpend[];
  lastSession: number;
  /** Raised by each attempt at a session. Only the attempt that holds the newest number may write. */
  fence: number;
  /** The ids of the latest signals that were carried out, as an activity may deliver one again. */
  orders: string[];
  earlierPulls: number[];
  run?: Run;
  work?: Work;
  shown: Shown;
}

export interface Approval {
  eventId: number;
  by: string;
  at: string;
  trusted: boolean;
  refused?: string;
  /** The SHA-256 of the frozen title and body. */
  digest?: string;
}

export interface SessionSpend {
  session: number;
  agent: string;
  /** By fencing number, so that saving a figure twice does not count it twice. */
  attempts: Record<string, { tokens: number; ms: number }>;
}

/** What one approval started. */
export interface Run {
  approval: number;
  agent: string;
  /** The first run id of the workflow in charge. Another id means that it was terminated or lost. */
  workflow: string;
  end?: RunEnd;
}

export interface RunEnd {
  kind: 'refused' | 'unlabelled' | 'closed' | 'gone' | 'ordered' | 'terminated' | 'expired' | 'pull-closed' | 'merged';
  reason: string;
}

/** The way to one pull request. Later runs continue it until that pull request is merged or closed. */
export interface Work {
  round: number;
  branch: string;
  /** The frozen text's title, for the commit and the pull request. */
  title: string;
  messages: Message[];
  lastComment: number;
  allowedPaths: string[];
  /** Commits of the Issues that blocked this one, which the base must contain. */
  requires: string[];
  repairs: number;
  failures: number;
  session?: OpenSession;
  hold?: Hold;
  host?: string;
  checkpoint?: Checkpoint;
  candidate?: Candidate;
  verdict?: Verdict;
  /** Set before the push and cleared after the readback: between them, GitHub may hold more than the record. */
  publishing?: string;
  pushed?: string;
  published?: Verdict;
  pull?: Pull;
}

/** A trusted person's words. The text is in the store. */
export interface Message {
  id: string;
  kind: 'task' | 'comment';
  by: string;
  /** Whether it is reason enough for a session, or only context for the next one. */
  wakes: boolean;
  seen: boolean;
}

export type SessionCause = 'task' | 'message' | 'repair' | 'failure' | 'retry';

export interface OpenSession {
  number: number;
  cause: SessionCause;
  /** Why the session before this one failed, and when this one may start. */
  after?: { reason: string; notBefore: number };
}

export type HoldKind =
  | 'question'
  | 'blocked'
  | 'no-change'
  | 'budget'
  | 'failing'
  | 'setup'
  | 'policy'
  | 'unsupported'
  | 'unverified'
  | 'protected'
  | 'rejected'
  | 'refused';

/** Why the work waits for a person. */
export interface Hold {
  kind: HoldKind;
  reason: string;
  /** The end of a command's output, or the like. */
  output?: string;
  /** The attempt whose result holds the agent's own words. */
  result?: number;
}

export interface Checkpoint {
  key: string;
  fence: number;
  base: string;
  /** False while the working tree is as setup left it. */
  edited: boolean;
  /** Conversation ids by agent name. */
  conversations: Record<string, string>;
}

export interface Candidate {
  sha: string;
  parent: string;
  result: number;
}

export interface Check {
  stage: 'setup' | 'verify';
  command: string;
  outcome: string;
  passed: boolean;
}

export interface Verdict {
  sha: string;
  passed: boolean;
  checks: Check[];
  /** Why no command was run on it. */
  rejection?: string;
}

export interface Pull {
  number: number;
  url: string;
  state: 'open' | 'closed' | 'merged';
}

/** What Control has written on the Issue. */
export interface Shown {
  commentId?: number;
  digest?: string;
  labelled?: boolean;
  question?: number;
}

export function newRecord({ repoId, repo, number }: IssueRef): IssueRecord {
  const empty = { approvals: [], spend: [], lastSession: 0, fence: 0, orders: [], earlierPulls: [], shown: {} };
  return { format: RECORD_FORMAT, repoId, repo, number, ...empty };
}

export function newWork(issueNumber: number, round: number): Work {
  const empty = { messages: [], lastComment: 0, allowedPaths: [], requires: [], repairs: 0, failures: 0 };
  return { round, branch: branchName(issueNumber, round), title: '', ...empty };
}

export type LiveRecord = IssueRecord & { run: Run; work: Work };

export function isLive(record: IssueRecord): record is LiveRecord {
  return record.run !== undefined && record.run.end === undefined && record.work !== undefined;
}
