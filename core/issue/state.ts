// Where an Issue stands. The unions are independent of each other: a pull request stays open while a repair is
// verified, and a stop keeps the change. This file imports nothing.

type FieldsOf<Union> = Union extends unknown ? keyof Union : never;

/** A union in which a field of one member can be read on all of them, but cannot be written on the others. */
export type OneOf<Union, Field extends PropertyKey = FieldsOf<Union>> = Union extends unknown
  ? Union & { [Absent in Exclude<Field, keyof Union>]?: never }
  : never;

/** What the newest approval started. A retry continues a stopped run, but only a new label follows a finished one. */
export type Run = OneOf<
  | { state: 'unapproved' }
  | ({ state: 'active' } & RunFacts)
  | ({ state: 'stopped'; cause: StopCause; reason: string } & RunFacts)
  | ({ state: 'finished'; cause: FinishCause; reason: string } & RunFacts)
>;

export type StopCause = 'command' | 'unlabelled' | 'closed' | 'gone' | 'terminated';
export type FinishCause = 'merged' | 'answered' | 'pull-closed' | 'refused' | 'expired';

export interface RunFacts {
  /** The id of the label event. */
  approval: number;
  agent: string;
  profile?: string | undefined;
  /** The first run id of the workflow in charge. Another id means that it was terminated or lost. */
  workflow: string;
}

/** The commit that is on its way to GitHub. */
export type Change = OneOf<
  | { state: 'none' }
  /** `earlier` is this commit's verdict from before a session that left it as it was. */
  | { state: 'verifying'; candidate: Candidate; earlier?: Verdict<true> }
  | { state: 'failed-checks'; candidate: Candidate; verdict: Verdict<false> }
  | { state: 'verified'; candidate: Candidate; verdict: Verdict<true> }
  /** From before the push until both it and the pull request are confirmed: GitHub may hold more than the record. */
  | { state: 'publishing'; candidate: Candidate; verdict: Verdict<true> }
  | { state: 'published'; candidate: Candidate; verdict: Verdict<true> }
  /** It cannot be pushed from the commit that it builds on, so git has to move it first. */
  | { state: 'syncing'; cause: 'branch-moved' | 'base-moved'; candidate: Candidate; verdict?: Verdict<true> }
>;

/** What GitHub has. */
export type Delivery = OneOf<
  | { state: 'none' }
  | ({ state: 'pushed'; head: Head } & BranchFacts)
  | ({ state: 'open' | 'closed' | 'merged'; pull: Pull } & PullFacts & BranchFacts)
>;

interface BranchFacts {
  withdrawn?: Withdrawn;
  /** The last head that a person named in `/control approve`. */
  approved?: { sha: string; by: string; at?: string };
}

interface PullFacts {
  /** Absent when the pull request was found before the record knew of any push. */
  head?: Head;
  /** The verdict on the last commit that Control published. */
  verdict?: Verdict<true>;
  /** Feedback that the agent left for a person, who has not acted yet. */
  leftForPerson?: { count: number; at: number };
  /** By review id, the commit that each approval was given to. GitHub may later show it on a merge of the base. */
  approvedCommits?: Record<string, string>;
  /** Control's last merge of the base. No approval from before its push can be of it. */
  lastMerge?: { sha: string; pushedAt: number };
}

/** Why the work waits for a person. `blockers.ts` says what clears each kind. */
export type Blocker = { reason: string } & OneOf<
  /** `result` is the attempt whose stored result has the agent's own words. */
  | { kind: 'question' | 'blocked' | 'ci'; result: number }
  | { kind: 'no-change'; result?: number }
  /** `output` is the end of a command's output, or the like. */
  | { kind: 'failing' | 'setup' | 'policy' | 'graph' | 'unverified' | 'refused'; output?: string }
  /** `paths` are the first few that would have to be allowed. */
  | { kind: 'protected'; paths?: string[] | undefined }
  | { kind: 'budget' | 'provider' | 'unsupported' | 'outsider' | 'rejected' | 'damaged' | 'withdrawn' }
>;

export const MAX_BLOCKER_OUTPUT = 3000;

export interface Candidate {
  sha: string;
  /** None for a person's commit, which is on the branch already and has no bundle. */
  parents: string[];
  /** Known when a session made it. */
  tree?: string;
  /** The attempt whose result describes it. None when no agent had a hand in it. */
  result?: number;
  /** The coordinator's session that made it. */
  session?: number | undefined;
  /** GitHub made it, from a verified commit. */
  isSigned?: boolean;
}

export interface Verdict<Passed extends boolean = boolean> {
  sha: string;
  passed: Passed;
  checks: Check[];
  /** The commit of the base whose commands they were. */
  policyFrom?: string;
  measure?: Measure;
  /** The commands of `verify` whose `paths` the change does not touch. */
  skipped?: string[];
  /** Tracked files that `install` or `setup` changed, so that the checks did not see them as committed. */
  altered?: FileList;
  leftOut?: FileList;
  /** How the command that failed ends on the commit of the base that the change is built on. */
  onBase?: { sha: string; passed: boolean; outcome: string; isSameFailure: boolean };
  /** Whether the checks that passed can be believed. Absent in a verdict of release 0.1.0. */
  examination?: Examination;
  /** Why no command was run on it. */
  rejection?: string;
}

export interface Examination {
  baseChecks: BaseChecks;
  newTests?: NewTests | undefined;
  reproduction?: Reproduction | undefined;
  /** The names of those that it adds. */
  dependencies?: FileList | undefined;
}

/** How the change fares with the base's tests and the base's definitions of the checks. */
export type BaseChecks =
  | { result: 'untouched' }
  /** `changed` names the tests and definitions. With `not-run`, there is no `verify` command to run them with. */
  | { result: 'passed' | 'not-run'; changed: FileList }
  | WeakenedChecks;

export interface WeakenedChecks {
  result: 'weakened';
  changed: FileList;
  /** What fails without those edits. */
  failure?: { check: Check; output: string };
  removed?: FileList;
  skipped?: FileList;
  /** How many tests a command's runner reports as passed. */
  fewer?: { command: string; before: number; after: number };
  /** A command that now passes even when every test is broken. */
  ignoresTests?: string;
  /** The agent's. */
  reason?: string;
}

/** How the tests that the change adds end on the base's source. */
export type NewTests =
  | { result: 'failed-before'; tests: FileList; command: string }
  | { result: 'passed-before' | 'unclear' | 'not-run'; tests: FileList };

/** What Control saw when it ran the agent's reproduction on both commits. */
export interface Reproduction {
  command: string;
  baseSha: string;
  headSha: string;
  onBase: string;
  onHead: string;
  proven: boolean;
}

export interface Check {
  stage: 'checkout' | 'install' | 'setup' | 'service' | 'verify';
  command: string;
  outcome: string;
  passed: boolean;
}

/** The size of a commit's whole difference from the base, and the policy's limits at that time. */
export interface Measure {
  rules: { labels: string[]; paths: string[]; max_files: number; max_lines: number };
  /** Absent when git could not tell. `materialPaths` has the first few of the paths that the rules name. */
  facts?: { files: number; lines: number; materialPaths: string[] };
}

/** The first few of some files. */
export interface FileList {
  paths: string[];
  total: number;
}

/** What the agent calls the change. */
export interface Description {
  title?: string | undefined;
  /** The attempt whose summary describes it. */
  result?: number | undefined;
  /** The titles that Control may have left on the pull request. */
  ownTitles?: string[];
  /** It is newer than the pull request. */
  isRevised?: boolean;
  /** An edit that no commit brings along. */
  due?: { attempt: number; mendsCi: boolean; isStarted?: boolean } | undefined;
}

export interface Pull {
  number: number;
  url: string;
  base: string;
}

/** The commit that the branch is at, and what has happened to it. */
export interface Head {
  sha: string;
  /** When the wait for its checks began. */
  since: number;
  /** Until when more checks may appear, even though all that are known have passed. */
  graceUntil?: number;
  /** At the last reading. */
  wasGreen?: boolean;
  wasDraft?: boolean;
  /** Since when GitHub has not said whether it can be merged, has blocked it for no known cause, or shown a red base. */
  waits?: { mergeability?: number; blocked?: number; base?: number };
  /** The Actions runs that have had their one re-run, and the checks which that replaces. */
  rerunSuites: number[];
  rerunChecks: number[];
  /** The failed checks, and their runs, that the last repair was started for. */
  repairing?: { checks: number[]; suites: number[] };
  /** Its failed checks that also failed on this commit of the base. */
  inherited?: { base: string; names: string[] };
  /** The last merge result that passed verification: this head merged with `base`, which gave `tree`. */
  mergeResult?: { base: string; tree: string; checks: Check[] };
  failsWithBase?: boolean;
  /** Its checks, as they stood when Control merged it. */
  mergedWith?: CheckReport;
  /** A commit of the base that it was found to contain already. */
  baseTaken?: string;
  /** `entering` is stored before the request, as a crash could leave it in the queue unrecorded. */
  mergeQueue?: OneOf<{ state: 'entering' } | { state: 'queued'; at: number }>;
}

export interface CheckReport {
  /** `none` is no check at all, and `unfinished` is past the deadline. */
  outcome: 'passed' | 'failed' | 'running' | 'unfinished' | 'none' | 'unreadable';
  /** Those that did not pass come first, should the list be cut. */
  checks: { name: string; state: 'passed' | 'failed' | 'cancelled' | 'running' }[];
  total: number;
}

/** The branch has a commit that was force-pushed off its base. */
export interface Withdrawn {
  commit: string;
  base: string;
  /** The pull request has a comment that says so. */
  told?: boolean;
  /** A person has asked to continue on a new branch. */
  retried?: boolean;
}

/** Commits that were seen on the base. Once one is force-pushed away, git alone cannot tell that it ever was. */
export interface BaseHistory {
  /** The branch that the work began on. */
  branch: string;
  tip: string;
  /** Where the work began, and the tips that were lost. */
  earlier: string[];
  /** A head that took nothing from the base but what `tip` has. */
  cleanHead?: string;
}

/** What git says of a published commit and its base. */
export interface Lineage {
  history: BaseHistory;
  /** The newest commit in it that was force-pushed off the base. */
  withdrawn?: string;
}
