import type { OutcomePlanBlock } from './contract/outcome.ts';
import type { MessageContext } from './issue/conversation.ts';
import type { ApiApproval } from './issue/record.ts';
import type { OneOf, Pull } from './issue/state.ts';
import type { CheckList, PullFacts } from './pull/facts.ts';

/** What GitHub says of an Issue at one moment. It never enters a workflow's history. */
export interface Snapshot {
  repo: string;
  defaultBranch: string;
  title: string;
  url: string;
  open: boolean;
  /** For a pull request in place of an Issue. `refused` says why Control cannot work on it. */
  subject?: { author: string; branch: string; refused: string | undefined } | undefined;
  labels: string[];
  /** Those that count towards the route, the base and the plan: without what people with no write access changed after the approval. */
  vouchedLabels?: string[] | undefined;
  /** What a label or the policy chooses for a new approval. */
  profile?: string | undefined;
  /** What the labels choose for a new approval. */
  base?: BaseChoice | undefined;
  /** For each trigger label on the Issue, the event that put it there; oldest first. */
  labelings: Labeling[];
  /** A trigger label is on the Issue, but the events do not show yet who added it. */
  labelUnexplained: boolean;
  /** Read only when there is a new approval to judge. */
  text?: ApprovedText;
  /** Those that the record has not seen, oldest first. Without a run, only the commands. */
  comments: Comment[];
  pull?: PullState;
  /** Read while the pull request is open and the run can go on. */
  about?: PullFacts;
  /** Read while the receipt waits for them. */
  mergeChecks?: CheckList;
  /** Read only until the first session starts. */
  dependencies?: Dependencies;
}

export const NOTHING_READ: Snapshot = {
  ...{ repo: '', defaultBranch: '', title: '', url: '', open: true },
  ...{ labels: [], labelings: [], labelUnexplained: false, comments: [] },
};

/** The name is undefined for the default branch. */
export type BaseChoice = OneOf<{ name: string | undefined } | { refused: string }>;

export interface Gone {
  gone: string;
}

export interface Labeling {
  eventId: number;
  label: string;
  by: string;
  at: string;
  trusted: boolean;
  /** Control added it, for this approval. */
  apiApproval?: ApiApproval;
}

/** Its title and body are as GitHub shows them, and its digest is of them as they were written. */
export interface ApprovedText {
  title: string;
  body: string;
  digest: string;
  /** Who without write access had a hand in it. */
  outsider: string | null;
  hadHidden: boolean;
  /** What GitHub shows of the body cannot be told. */
  isTooComplex: boolean;
  /** Someone without write access who edited it at or after the label. */
  editedBy?: string;
  context?: MessageContext | undefined;
  plan?: OutcomePlanBlock | undefined;
}

export interface Comment {
  id: number;
  by: string;
  at: string;
  body: string;
  bot: boolean;
  context?: MessageContext | undefined;
  /** From a person without write access. */
  isOutsiders?: boolean;
  plan?: OutcomePlanBlock | undefined;
  /** On the pull request, where only commands come this way: the rest is feedback. */
  onPull?: boolean;
  /** For a command in a review or an inline comment: its id among all feedback. */
  inReview?: string;
  /** From someone with write access or a listed bot, not one of Control's own, and showing something. */
  trusted: boolean;
}

export interface PullState extends Pull {
  state: 'open' | 'closed' | 'merged';
  headSha: string;
  closedAt: string | undefined;
  draft: boolean;
  /** Null while GitHub is working it out. */
  mergeable: boolean | null;
  mergeState: string;
}

export interface Dependencies {
  /** The blockers whose work is not on the base yet. */
  waitingFor: string[];
  cycle?: string[];
  commits: string[];
}
