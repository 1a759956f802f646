// Everything that can happen to an Issue's record on the main path. Each feature declares its own events.

import type { Price } from '../cost.ts';
import type { Command } from '../messages.ts';
import type { ConfirmedMerge } from '../pull/receipt.ts';
import type { Gone, Snapshot } from '../snapshot.ts';
import type { Answer, Checkpoint, SessionCause } from './conversation.ts';
import type { ApiApproval, AttemptSpend, SessionSpend, Shown, Work } from './record.ts';
import type { Role } from './role.ts';
import type {
  BaseHistory,
  Blocker,
  Candidate,
  CheckReport,
  Examination,
  FileList,
  Head,
  Lineage,
  Measure,
  Pull,
  Verdict,
} from './state.ts';

export type MainEvent =
  | IntakeEvent
  | SessionEvent
  | SpendEvent
  | VerifyEvent
  | PublishEvent
  | SyncEvent
  | PullEvent
  | DescriptionEvent
  | AcknowledgementEvent
  | DamageEvent;

export type IntakeEvent =
  /** GitHub was read. `basis` is what `basisOf` gave for the record when the reading began. */
  | { type: 'observed'; snapshot: Snapshot | Gone; commands: Command[]; workflow: string; basis: string }
  | { type: 'approved-by-api'; approval: ApiApproval }
  | { type: 'issue-closed' }
  | { type: 'status-shown'; shown: Shown }
  | { type: 'files-expired' };

/** One try at a session. Its events are stale once a newer attempt has started. */
export interface AttemptId {
  round: number;
  role: Role;
  session: number;
  number: number;
}

export type SessionEvent =
  | { type: 'attempt-started'; role: Role; session: number }
  | { type: 'set-up-progressed'; attempt: AttemptId; command: string | undefined }
  | { type: 'workspace-ready'; attempt: AttemptId; host: string }
  | { type: 'context-left-out'; attempt: AttemptId; withheld: Work['withheld'] }
  | { type: 'messages-delivered'; attempt: AttemptId; ids: string[] }
  | { type: 'checkpoint-saved'; attempt: AttemptId; checkpoint: Checkpoint }
  /** The coordinator's. `seen` names the messages that reached its conversation. */
  | { type: 'session-ended'; attempt: AttemptId; end: SessionEnd; seen: string[]; claims: Claims };

export type SessionEnd =
  | { kind: 'changed'; candidate: Candidate; leftOut?: FileList }
  | { kind: 'unchanged' | 'question' | 'blocked'; result: number; leftOut?: FileList }
  | Unfinished;

/** An end that left no result. */
export type Unfinished =
  /** `isFinal`: the model endpoint refused the first request of a conversation that replaced a refused one. */
  | { kind: 'failed'; reason: string; isFinal?: boolean }
  /** The agent worked, and cannot go on without a person. */
  | { kind: 'halted'; blocker: Blocker }
  /** The agent never started, so the session stays open. */
  | { kind: 'unstarted'; blocker: Blocker };

/** What the agent says of its work, and of each piece of feedback. */
export interface Claims {
  title?: string | undefined;
  summary: string;
  feedback: { id: string; outcome: Answer['outcome']; reason: string }[];
}

export type SpendEvent =
  | {
      type: 'spent';
      attempt: AttemptId;
      agent: string;
      model: string | undefined;
      cause?: SessionCause;
      spent: AttemptSpend;
    }
  | { type: 'refunded'; attempt: AttemptId }
  /** By session, for attempts that were stored as tokens alone. */
  | { type: 'priced'; prices: Record<number, Price | undefined> };

export type Findings = Omit<Verdict, 'sha' | 'passed'>;

/** `requests` are the ids of messages that send a commit back to the agent before it is published. */
export type VerifyEvent = { sha: string } & (
  | { type: 'checks-passed'; found: Findings; requests?: string[] }
  | { type: 'checks-failed'; found: Findings; output: string }
  /** `allowedPaths` is how many paths were allowed when it was judged. */
  | {
      type: 'change-rejected';
      kind: 'protected' | 'stray' | 'rejected';
      reason: string;
      paths?: string[] | undefined;
      allowedPaths: number;
    }
  | { type: 'verify-blocked'; blocker: Blocker }
  | { type: 'base-rewritten' }
);

export type PublishEvent = { sha: string } & (
  | { type: 'publish-started' }
  /** `signed` has the same tree and parents. */
  | { type: 'signed'; signed: string }
  | { type: 'pushed'; history: BaseHistory | undefined }
  | { type: 'published'; pull: Pull }
  | { type: 'push-needs-approval'; reason: string }
  | { type: 'publish-needs-sync'; cause: 'branch-moved' | 'base-moved' }
  | { type: 'publish-blocked'; blocker: Blocker }
);

/** `sha` is the head, or with `isReplay` the commit to replay. No attempt may have started since `lastAttempt`. */
export type SyncEvent = { sha: string; isReplay: boolean; lastAttempt: number } & SyncResult;

export type SyncResult =
  | { type: 'branch-unchanged' }
  | { type: 'base-already-merged'; base: string }
  | { type: 'synced'; synced: Synced }
  | { type: 'replayed'; synced: Synced; history: BaseHistory }
  /** `base` is absent for the default branch. */
  | { type: 'moved-to-new-branch'; synced: Synced; history: BaseHistory; base: string | undefined }
  /** With `synced`, a merge of the base that was never pushed has been made again. */
  | { type: 'history-checked'; base: string; lineage?: Lineage; synced?: Synced };

/** What git made of the branch and the work. */
export interface Synced {
  /** The commit that the branch is at, or will start from. */
  head: string;
  /** A commit of the base that the next commit merges in. */
  merging?: string;
  /** A commit on top of `head`, whose bundle is in the store. With conflicts, its files hold markers. */
  commit?: { sha: string; bundle: string; conflicts: string[]; unmarked: string[] };
  /** The id of a message that tells the agent what has changed under it. */
  note: string;
}

export type PullEvent =
  /** `checks` is empty when GitHub would not run the suite again. */
  | { type: 'ci-rerun'; sha: string; suite: number; checks: number[] }
  /** `message` is the id of the logs. No session may have opened since `lastSession`. */
  | {
      type: 'ci-repair-started';
      sha: string;
      message: string;
      lastSession: number;
      failed: Head['repairing'];
      isAboutText: boolean;
    }
  | { type: 'answers-posted'; ids: string[] }
  | { type: 'withdrawal-posted' }
  | { type: 'replaced-pull-closed'; number: number }
  | { type: 'head-measured'; sha: string; measure: Measure; examination?: Examination | undefined }
  | { type: 'merge-accepted'; sha: string; checks: CheckReport }
  | { type: 'merge-result-passed'; sha: string; result: NonNullable<Head['mergeResult']> }
  | { type: 'merge-result-failed' | 'entering-merge-queue' | 'entered-merge-queue' | 'left-merge-queue'; sha: string }
  | { type: 'merge-confirmed'; found: ConfirmedMerge };

export type DescriptionEvent = { attempt: number } & (
  | { type: 'describe-started' }
  | { type: 'described'; isEdited: boolean }
);

export type AcknowledgementEvent = { type: 'acknowledged'; id: string };

export type DamageEvent =
  | { type: 'file-damaged'; key: string }
  | { type: 'restored-from-copy' }
  /** For a new record, when there is no copy either. `spend` is the most that can have been spent. */
  | { type: 'record-lost'; spend: SessionSpend[] };
