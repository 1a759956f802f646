import type { Challenge } from '../contract/challenge.ts';
import type { Measure, Route } from '../contract/route.ts';
import type { Mode } from '../graph/plan.ts';
import type { Graph } from '../graph/state.ts';
import { branchName } from '../names.ts';
import type { Lane } from './lane.ts';

/** The way to one pull request. Later runs continue it until that pull request is merged or closed. */
export interface Work extends Lane {
  round: number;
  branch: string;
  /** The frozen text's title, for the commit and the pull request. */
  title: string;
  lastComment: number;
  lastPullComment: number;
  reviewCommands: string[];
  /** Protected paths that a person has accepted changes to. */
  allowedPaths: { path: string; by: string }[];
  /** About the last command, if it was not understood. */
  note?: string;
  /** Commits of the Issues that blocked this one, which the base must contain. */
  requires: string[];
  /** Repairs after CI, in a row. */
  ciRepairs: number;
  hold?: Hold | undefined;
  /** The id of a task whose text asks for a graph that has not been read yet. */
  planning?: string;
  mode?: Mode;
  graph?: Graph;
  /** Of the newest commit that passed. */
  route?: Route;
  challenge?: Challenge;
  /** The coordinator has had its one request for an outcome plan. */
  planAsked?: boolean;
  /** The last commit that a person named in `/control approve`. */
  approved?: { sha: string; by: string };
  /** The last commit that was shown on the Issue before its push, and who has approved that push. */
  pushApproval?: { sha: string; by?: string };
  /** The workspace may hold edits that the branch does not. */
  unpublished?: boolean;
  /** A commit of the base that the next commit merges in, and the files that git could not merge. */
  merging?: string;
  conflicts?: string[];
  /** Those of them with no markers, binary or deleted on one side: nothing shows whether the agent looked. */
  unmarked?: string[];
  /** The push found that a person had moved the branch. */
  overtaken?: boolean;
  /** The base, when a replaced pull request had another than the default branch. */
  base?: string | undefined;
  baseHistory?: BaseHistory;
  /** The candidate cannot be pushed from the commit that it builds on. */
  replayDue?: boolean;
  withdrawn?: Withdrawn;
  /** The pull request that was left behind with a withdrawn commit. */
  replaces?: { number: number; closed?: boolean };
  /** What the agent's last turn did inside submodules, which no commit can hold. */
  leftOut?: FileList | undefined;
  /** The command that fails on the base too, and for which the agent has had its one repair. */
  failsOnBase?: string | undefined;
  candidate?: Candidate;
  verdict?: Verdict;
  /** Set before the push and cleared after the readback: between them, GitHub may hold more than the record. */
  publishing?: string;
  head?: Head;
  published?: Verdict;
  pull?: Pull;
  /** Feedback that was left to a person who has not acted yet. */
  handed?: { count: number; at: number };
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

/** The published branch has a commit that was force-pushed off its base. */
export interface Withdrawn {
  commit: string;
  base: string;
  /** The pull request has a comment that says so. */
  told?: boolean;
  /** A person has asked to continue on a new branch. */
  retried?: boolean;
}

/** The commit that the branch is at, and what has happened to it. */
export interface Head {
  sha: string;
  /** When the wait for its checks began. */
  since: number;
  /** The Actions runs that have had their one re-run, and the checks which that replaces. */
  rerunSuites: number[];
  rerunChecks: number[];
  /** Its failed checks that also failed on this commit of the base. */
  inherited?: { base: string; names: string[] };
  /** It has passed verification together with this commit of the base, which gave this tree. */
  combined?: { base: string; tree: string; checks: Check[] };
  failsWithBase?: boolean;
  /** A commit of the base that it was found to contain already. */
  baseTaken?: string;
  /** Set before it is put into the merge queue, as a crash could leave it there unrecorded. */
  enqueuing?: boolean;
  /** When it was put into the merge queue. */
  queued?: number;
}

export type HoldKind =
  | 'question'
  | 'blocked'
  | 'no-change'
  | 'ci'
  | 'budget'
  | 'failing'
  | 'setup'
  | 'policy'
  | 'graph'
  | 'provider'
  | 'unsupported'
  | 'unverified'
  | 'protected'
  | 'outsider'
  | 'rejected'
  | 'refused'
  | 'damaged'
  | 'withdrawn';

/** Why the work waits for a person. */
export interface Hold {
  kind: HoldKind;
  reason: string;
  /** The end of a command's output, or the like. */
  output?: string;
  /** The attempt whose result holds the agent's own words. */
  result?: number;
}

export interface Candidate {
  sha: string;
  /** None for a person's commit, which is on the branch already and has no bundle. */
  parents: string[];
  /** The attempt whose result describes it. None when no agent had a hand in it. */
  result?: number | undefined;
}

export interface Check {
  stage: 'checkout' | 'install' | 'setup' | 'service' | 'verify';
  command: string;
  outcome: string;
  passed: boolean;
}

/** The first few of some files. */
export interface FileList {
  paths: string[];
  total: number;
}

export interface Verdict {
  sha: string;
  passed: boolean;
  checks: Check[];
  /** The commit of the base whose commands they were. */
  policyFrom?: string;
  measure?: Measure | undefined;
  /** The commands of `verify` whose `paths` the change does not touch. */
  skipped?: string[] | undefined;
  /** Tracked files that `install` or `setup` changed, so that the checks did not see them as committed. */
  altered?: FileList | undefined;
  leftOut?: FileList | undefined;
  /** How the command that failed ends on the commit of the base that the change is built on. */
  onBase?: { sha: string; passed: boolean; outcome: string; isSameFailure: boolean } | undefined;
  /** Why no command was run on it. */
  rejection?: string;
}

export interface Pull {
  number: number;
  url: string;
  base: string;
  state: 'open' | 'closed' | 'merged';
}

export function newWork(issueNumber: number, round: number): Work {
  const empty = {
    messages: [],
    lastComment: 0,
    lastPullComment: 0,
    reviewCommands: [],
    ciRepairs: 0,
    allowedPaths: [],
    requires: [],
    repairs: 0,
    failures: 0,
  };
  return { round, branch: branchName(issueNumber, round), title: '', ...empty };
}

export const MAX_HOLD_OUTPUT = 3000;
