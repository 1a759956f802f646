import type { ContractData, OutcomeData } from '../contract/state.ts';
import type { GraphData } from '../graph/state.ts';
import { branchName, type IssueRef } from '../names.ts';
import type { PlanData } from '../plan/state.ts';
import type { Receipt } from '../pull/receipt.ts';
import type { Conversation, SessionCause } from './conversation.ts';
import type { Role } from './role.ts';
import type { BaseHistory, Blocker, Change, Delivery, Description, FileList, Run } from './state.ts';

export const RECORD_FORMAT = 2;

/** All that Control knows of one Issue. It lives in the store, outlives every workflow, and changes only by `apply`. */
export interface IssueRecord extends IssueRef, OutcomeData {
  format: typeof RECORD_FORMAT;
  /** Every label event that was judged, refused ones too, so that none is acted on twice. */
  approvals: Approval[];
  apiApproval?: ApiApproval;
  /** It stands in for a damaged record, so the label that is there is refused with this reason. */
  lost?: string;
  run: Run;
  work: Work;
  /** Every session that started an agent, over the Issue's whole life. */
  spend: SessionSpend[];
  lastSession: number;
  /** Raised by each attempt at a session, so that one which was replaced can no longer write. */
  lastAttempt: number;
  /** The ids of the latest commands from operators that were carried out, as an activity may deliver one again. */
  commandIds: string[];
  /** When Control first opened a pull request for it. */
  firstPullAt?: number;
  earlierPulls: number[];
  receipts: Receipt[];
  shown: Shown;
  /** The latest comments that have had a reaction or are due for one, and those that are due. */
  acknowledged?: string[];
  toAcknowledge?: Acknowledgement[] | undefined;
  /** The latest commands that were refused for want of a run. No later run carries them out. */
  refusedCommands?: string[];
  /** Set when it is someone else's pull request, and no Issue. */
  adopted?: { author: string };
}

/** The way to one pull request, and the coordinator's conversation. Later runs continue it until that is merged or closed. */
export interface Work extends Conversation, PlanData, GraphData, ContractData {
  /** Counts the Issue's branches. */
  round: number;
  branch: string;
  /** The approved text's title. */
  title: string;
  description?: Description;
  change: Change;
  delivery: Delivery;
  blocker?: Blocker;
  edits: Edits;
  /** The last comments that were read, and the commands in reviews, which have no order. */
  lastComment: number;
  lastPullComment: number;
  reviewCommands: string[];
  /** When the pull request before this one was closed. */
  after?: string | undefined;
  /** How many the agent has not had of outsiders' comments, of those that did not fit in a prompt, and of images. */
  withheld?: { outsiders?: number; overLimit?: number; images?: number };
  /** About the last command, if it was not understood. */
  note?: string;
  /** What it needed a person for after the merge, and a person has seen to. */
  dismissed?: string[];
  /** Protected paths that a person has accepted changes to. */
  allowedPaths: { path: string; by: string }[];
  /** Commits of the Issues that blocked this one, which the base must contain. */
  requires: string[];
  /** Repairs after CI, in a row. */
  ciRepairs: number;
  /** The agent has had its one chance to take out what is outside the approved paths. */
  hasStrayed?: boolean;
  /** The command that fails on the base too, and for which the agent has had its one repair. */
  failsOnBase?: string;
  /** The last commit that was shown on the Issue before its push, and who has approved that push. */
  pushApproval?: { sha: string; by?: string };
  /** The base, when a label chose, or a replaced pull request had, another than the default branch. */
  base?: string | undefined;
  baseHistory?: BaseHistory;
  /** The pull request that was left behind with a withdrawn commit. */
  replaces?: { number: number; closed?: boolean };
}

/** What the next commit is made from. */
export interface Edits {
  /** The workspace may hold edits that the branch does not. */
  unpublished: boolean;
  /** A commit of the base that it merges in, and the files that git could not merge. */
  merging?: string;
  conflicts: string[];
  /** Those of them with no markers, binary or deleted on one side: nothing shows whether the agent looked. */
  unmarked: string[];
  /** What the agent's last turn did inside submodules, which no commit can hold. */
  leftOut?: FileList;
}

export interface Approval {
  eventId: number;
  by: string;
  at: string;
  trusted: boolean;
  refused?: string;
  /** It is on a pull request that Control cannot work on. */
  isOnRefusedPull?: boolean | undefined;
  /** The SHA-256 of the approved title and body. */
  digest?: string;
  /** Who without write access had a hand in that text. Approvals of 0.1.0 do not say, and stored it unfiltered. */
  outsider?: string | null;
  /** It had something that GitHub does not show. */
  hadHidden?: boolean;
  /** The id of the API approval that gave the label its authority. */
  apiApproval?: string;
}

/** An API caller's or a source's approval of one text. The label that Control then adds only shows it. */
export interface ApiApproval {
  id: string;
  by: string;
  at: string;
  digest: string;
  /** The Issue's newest event before it. */
  afterEvent: number;
}

export interface SessionSpend {
  session: number;
  role: Role;
  agent: string;
  model?: string;
  cause?: SessionCause | undefined;
  /** By attempt number, so that saving a figure twice does not count it twice. */
  attempts: Record<string, AttemptSpend>;
}

export interface AttemptSpend {
  tokens: number;
  ms: number;
  /** The sum of its requests, each at its model's price then. Version 0.1.0 stored `output` and `cached` instead. */
  usd?: number;
  /** Those of the tokens whose model had no price. */
  unpriced?: number;
  output?: number;
  cached?: number;
}

export type Reaction = 'eyes' | 'confused' | '+1';

export interface Acknowledgement {
  /** Among all feedback. */
  id: string;
  /** The number of the Issue or pull request that has it. */
  on: number;
  reaction: Reaction;
  reply?: string | undefined;
}

/** What Control has written on the Issue. */
export interface Shown {
  commentId?: number;
  digest?: string;
  labelled?: boolean;
  question?: number;
}

export function newRecord({ repoId, repo, number }: IssueRef): IssueRecord {
  return {
    format: RECORD_FORMAT,
    repoId,
    repo,
    number,
    run: { state: 'unapproved' },
    work: newWork(number, 1),
    lastSession: 0,
    lastAttempt: 0,
    approvals: [],
    spend: [],
    commandIds: [],
    earlierPulls: [],
    receipts: [],
    outcomes: [],
    providerCalls: [],
    shown: {},
  };
}

export function newWork(issueNumber: number, round: number): Work {
  return {
    round,
    branch: branchName(issueNumber, round),
    title: '',
    change: { state: 'none' },
    delivery: { state: 'none' },
    edits: { unpublished: false, conflicts: [], unmarked: [] },
    messages: [],
    reviewCommands: [],
    allowedPaths: [],
    requires: [],
    lastComment: 0,
    lastPullComment: 0,
    repairs: 0,
    ciRepairs: 0,
    failures: 0,
  };
}

export type ActiveRecord = IssueRecord & { run: { state: 'active' } };

export function isActive(record: IssueRecord): record is ActiveRecord {
  return record.run.state === 'active';
}

/** Whether any label has started a run. */
export function hasWork({ approvals }: IssueRecord): boolean {
  return approvals.some(({ digest }) => digest);
}

/** The one that the run rests on. */
export function approvalOf({ approvals, run }: IssueRecord): Approval | undefined {
  return approvals.find(({ eventId }) => eventId === run.approval);
}

/** Whether the pull request is merged or closed, so that a new label starts afresh. */
export function isOver({ delivery }: Work): boolean {
  return delivery.state === 'merged' || delivery.state === 'closed';
}

export function baseOf(work: Work, defaultBranch: string): string {
  return work.delivery.pull?.base ?? work.base ?? defaultBranch;
}
