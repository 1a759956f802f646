import type { Pull } from './record/record.ts';

/** What GitHub says of an Issue at one moment. It never enters a workflow's history. */
export interface Snapshot {
  repo: string;
  title: string;
  url: string;
  open: boolean;
  labels: string[];
  /** For each trigger label on the Issue, the event that put it there; oldest first. */
  labelings: Labeling[];
  /** A trigger label is on the Issue, but the events do not show yet who added it. */
  labelUnexplained: boolean;
  /** Read only when there is a new approval to judge. */
  text?: ApprovedText;
  /** Those that the record has not seen, oldest first. */
  comments: Comment[];
  pull?: PullState;
  /** Read only until the first session starts. */
  dependencies?: Dependencies;
}

export interface Gone {
  gone: string;
}

export interface Labeling {
  eventId: number;
  label: string;
  by: string;
  at: string;
  trusted: boolean;
}

export interface ApprovedText {
  title: string;
  body: string;
  digest: string;
  /** Someone without write access who edited it at or after the label. */
  editedBy?: string;
}

export interface Comment {
  id: number;
  by: string;
  at: string;
  body: string;
  bot: boolean;
  /** From someone with write access or a listed bot, and not one of Control's own. */
  trusted: boolean;
}

export interface PullState extends Pull {
  headSha: string;
  closedAt: string | undefined;
}

export interface Dependencies {
  /** The blockers whose work is not on the base yet. */
  waitingFor: string[];
  cycle?: string[];
  commits: string[];
}
