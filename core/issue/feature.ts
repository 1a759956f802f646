import type { Command, Status } from '../messages.ts';
import type { Review } from '../pull/review.ts';
import type { Facts, Rule } from '../rule.ts';
import type { ApprovedText, Comment, Labeling, PullState, Snapshot } from '../snapshot.ts';
import type { Decision } from '../step.ts';
import type { Action, Approver } from './action.ts';
import type { Conversation } from './conversation.ts';
import type { Context } from './handler.ts';
import type { IssueRecord, Work } from './record.ts';
import type { Role } from './role.ts';

/** A role with its conversation. */
export interface Participant {
  role: Role;
  conversation: Conversation;
  agent: string;
  /** The one attempt that may write to the conversation. */
  attempt: number | undefined;
  /** Whether its open session may run now. */
  mayRun: boolean;
  needsWorkspace: boolean;
}

export interface Approved {
  text: ApprovedText;
  labeling: Labeling;
  /** The id of the message with the text, unless the work has that text already. */
  task: string | undefined;
  isNewText: boolean;
}

/** The patterns that a change must stay within, and what has set them. */
export interface Bounds {
  name: string;
  patterns: string[];
}

/** The points at which a feature attaches to the main path. The `on…` points change the record, within `apply`. */
export interface Feature {
  /** Its roles. */
  participants?(work: Work): Participant[];
  /** It needs a step of its own before any session may run. */
  isPreparing?(work: Work): boolean;
  /** Its own sessions make the change, and the coordinator only plans. */
  isMakingChange?(work: Work): boolean;
  /** The coordinator may not write yet. */
  isReadOnly?(work: Work): boolean;
  pathsToKeepTo?(work: Work): Bounds | undefined;
  /** This comment, and those after it, are read at the next pass. */
  delaysComment?(work: Work, comment: Comment): boolean;
  /** It waits for a person, whom no retry can stand in for, and takes replies meanwhile. Returns what to do. */
  awaitsPerson?(work: Work): string | undefined;
  /** The coordinator's next session must wait for its own. */
  delaysCoordinator?(context: Context): boolean;
  /** What a person can do about it now. */
  actions?(record: IssueRecord, status: Status): Action[];
  /** Why a label on this text is refused. */
  refuseText?(text: ApprovedText): string | undefined;

  onApproved?(record: IssueRecord, approved: Approved): void;
  /** Called whether or not there is a run. */
  onComments?(record: IssueRecord, comments: Comment[], commands: Command[]): void;
  /** A command with `--node`, and `/control approve` of what is not a commit. Both return why they were refused. */
  onNodeCommand?(work: Work, command: Command): string | undefined;
  onApproveCommand?(record: IssueRecord, subject: string, approver: Approver): string | undefined;
  onRetry?(work: Work): void;
  /** After each reading of an active Issue. */
  onObserved?(context: Context, snapshot: Snapshot): void;
  /** After that, unless the work is blocked. */
  onOpenSessions?(context: Context): void;
  /** Just before the work moves to its next round's branch. */
  onNewBranch?(record: IssueRecord): void;
  /** A signed commit of the same change takes the place of a verified one. */
  onSigned?(record: IssueRecord, sha: string, signed: string): void;
  /** Before the run is finished. */
  onMerged?(context: Context, pull: PullState): void;
  /** Copies what does not depend on the stored files, which are about to be removed. */
  onExpired?(before: Work, after: Work): void;

  /** May add to what was decided for an active run. */
  onDecided?(decision: Decision, facts: Facts): Decision;
  /** Rules for the places that `decide.ts` marks. */
  rules?: {
    beforeSession?: Rule<Facts>[];
    beforePublish?: Rule<Facts>[];
    afterPublish?: Rule<Facts>[];
    beforeCi?: Rule<Review>[];
    afterCi?: Rule<Review>[];
    beforeMerge?: Rule<Review>[];
    afterRun?: Rule<Facts<IssueRecord>>[];
  };
}
