import type { RouteRules } from '../contract/route.ts';
import type { ChallengeRule } from '../contract/state.ts';
import type { MessageContext } from '../issue/conversation.ts';
import type { Lineage } from '../issue/state.ts';

/** `cancelled` is any end that says nothing about the code. */
export type CheckState = 'passed' | 'failed' | 'cancelled' | 'running';

/** A check run, a commit status, or a workflow run whose jobs do not show how it stands. */
export interface CiCheck {
  id: number;
  name: string;
  state: CheckState;
  /** The App that reported it. A commit status has none. */
  appId?: number | undefined;
  /** For a job of GitHub Actions: the check suite of its workflow run. */
  actionsSuite?: number | undefined;
  /** Checks with the same name and line are tries at the same thing, and only the newest counts. Jobs never are. */
  line: string;
  /** It stands for a whole workflow run. */
  isRun?: boolean | undefined;
  /** For a run that an environment holds: the names of its jobs that have not ended. */
  heldJobs?: string[] | undefined;
  /** It passed without running. */
  isSkipped?: boolean | undefined;
  /** What it said of its failure. */
  says?: string | undefined;
  hasAnnotations?: boolean | undefined;
  /** Why it will not pass until a person acts, and what they can do. */
  needsPerson?: string | undefined;
  /** What holds it up, where GitHub says. */
  waitsFor?: string | undefined;
}

export interface WorkflowRun {
  /** Its check suite. A later run has a higher one. */
  suite: number;
  workflow: number;
  name: string;
  /** What started it. Unknown without permission to read Actions. */
  event?: string | undefined;
  status: string;
  conclusion: string | null;
  attempt: number;
  url?: string | undefined;
}

export type CheckList = { checks: CiCheck[] } | { unreadable: string };

export interface RequiredCheck {
  name: string;
  appId?: number | undefined;
}

export type MergeMethod = 'squash' | 'merge' | 'rebase';

/** A rule that no check or review meets. */
export interface Restriction {
  /** A ruleset's type of rule, or for classic protection also `lock_branch` or `push_list`. */
  type: string;
  /** Where it is set, in words. */
  source: string;
  detail?: string | undefined;
}

/** What rulesets and classic protection ask of the base branch, as far as Control may read them. */
export interface BranchRules {
  checks: RequiredCheck[];
  approvals: number;
  resolvedThreads: boolean;
  mergeQueue: boolean;
  methods: MergeMethod[];
  /** Read only when GitHub blocks a pull request whose checks have passed. */
  restrictions?: Restriction[] | undefined;
  unreadable?: string | undefined;
}

export interface MergePolicy {
  route: RouteRules;
  challenge: ChallengeRule;
  merge: 'manual' | 'auto';
  feedback: 'all' | 'addressed';
  required_checks: string[];
  ignored_checks: string[];
}

/** A trusted reviewer's standing opinion. */
export interface Opinion {
  by: string;
  bot: boolean;
  approves: boolean;
  sha: string | null;
  at: string;
}

/** Something that a trusted reviewer wrote. */
export interface Feedback {
  id: string;
  by: string;
  bot: boolean;
  url: string;
  /** The body, after the lines that it is about. */
  text: string;
  body: string;
  context?: MessageContext | undefined;
  /** It requests changes, is inline or speaks to Control. */
  isAddressed: boolean;
  /** It was written before Control was asked to help, and is not open any more. */
  isPast?: boolean;
  /** It is part of a review that requests changes, which a reviewer submits whole. */
  isVerdict?: boolean;
}

/** What only GraphQL knows. */
export interface MergeGate {
  headSha: string;
  reviewDecision: string | null;
  openThreads: number;
  hasQueue: boolean;
  queued: boolean;
  /** The stay in the queue that the record knew of before this was read. */
  asOf: number | undefined;
}

/** What GitHub says of an open pull request at one moment. */
export interface PullFacts {
  baseSha: string;
  policy: MergePolicy | { problems: string[] };
  lineage: Lineage;
  rules: BranchRules;
  head: CheckList;
  /** Read only when a check on the head has failed, or a merge is near. */
  base?: CheckList | undefined;
  opinions: Opinion[];
  /** By review id, the commit that each trusted approval was given to. */
  approvedCommits?: Record<string, string> | undefined;
  /** That which the record has not seen. */
  feedback: Feedback[];
  /** Read only when a merge is near. */
  gate?: MergeGate | undefined;
}
