import type { Outcome } from '../contract/outcome.ts';
import type { IssueRef } from '../names.ts';
import type { ProviderReceipt } from '../providers/call.ts';
import type { Receipt } from '../pull/receipt.ts';
import type { Work } from './work.ts';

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
  receipts: Receipt[];
  outcomes?: Outcome[];
  lastOutcomeComment?: number;
  providerCalls?: ProviderReceipt[];
  grant?: Grant;
  /** It stands in for a damaged record, so the label that is there is refused with this reason. */
  lost?: string;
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
  /** Who without write access had a hand in that text. Approvals of 0.1.0 do not say, and stored it unfiltered. */
  outsider?: string | null;
  /** It had something that GitHub does not show. */
  hadHidden?: boolean;
  /** The id of the grant that gave the label its authority. */
  grant?: string;
}

/** An API caller's or a source's approval of one text. The label that Control then adds only shows it. */
export interface Grant {
  id: string;
  by: string;
  at: string;
  digest: string;
  /** The Issue's newest event before it. */
  afterEvent: number;
}

export interface SessionSpend {
  session: number;
  agent: string;
  model?: string;
  node?: string;
  /** By fencing number, so that saving a figure twice does not count it twice. */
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

/** What one approval started. */
export interface Run {
  approval: number;
  agent: string;
  profile?: string | undefined;
  /** The first run id of the workflow in charge. Another id means that it was terminated or lost. */
  workflow: string;
  end?: RunEnd;
}

export interface RunEnd {
  kind: 'refused' | 'unlabelled' | 'closed' | 'gone' | 'ordered' | 'terminated' | 'expired' | 'pull-closed' | 'merged';
  reason: string;
}

/** What Control has written on the Issue. */
export interface Shown {
  commentId?: number;
  digest?: string;
  labelled?: boolean;
  question?: number;
}

export function newRecord({ repoId, repo, number }: IssueRef): IssueRecord {
  const empty = {
    approvals: [],
    spend: [],
    lastSession: 0,
    fence: 0,
    orders: [],
    earlierPulls: [],
    receipts: [],
    shown: {},
  };
  return { format: RECORD_FORMAT, repoId, repo, number, ...empty };
}

export type LiveRecord = IssueRecord & { run: Run; work: Work };

export function isLive(record: IssueRecord): record is LiveRecord {
  return record.run !== undefined && record.run.end === undefined && record.work !== undefined;
}

/** The one that the run rests on. */
export function approvalOf({ approvals, run }: IssueRecord): Approval | undefined {
  return approvals.find(({ eventId }) => eventId === run?.approval);
}
