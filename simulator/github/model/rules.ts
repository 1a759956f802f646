import type { MergeMethod } from './basic-types.ts';
import type { CheckApp } from './check-types.ts';

export interface RequiredCheck {
  context: string;
  /** Only this App's result counts. */
  app?: CheckApp;
}

export interface ReviewRule {
  approvals: number;
  dismissStaleReviews: boolean;
  resolveThreads: boolean;
  mergeMethods: MergeMethod[];
}

/** Rules that no check or review meets. */
export interface Restrictions {
  signatures?: boolean;
  /** A ruleset's "Restrict updates", or classic protection's "Lock branch". */
  locked?: boolean;
  /** Classic protection only: the logins that may push or merge, beside admins. */
  pushers?: string[];
  /** Rulesets only: environments to deploy to first. Nothing here deploys. */
  deployments?: string[];
}

/** A ruleset or a classic protection. All that cover a branch apply together. */
export interface BranchRules extends Restrictions {
  id: number;
  /** A ruleset's. */
  name: string;
  source: 'ruleset' | 'classic';
  /** Left out, it is whichever branch is the default. */
  branch?: string;
  checks: RequiredCheck[];
  strict: boolean;
  reviews?: ReviewRule;
  linearHistory: boolean;
  /** How the merge queue merges, if one is required. */
  queue?: MergeMethod;
}

interface RuledRepository {
  rules: BranchRules[];
  defaultBranch: string;
}

export function rulesFor(repo: RuledRepository, branch: string): BranchRules[] {
  return repo.rules.filter((rules) => (rules.branch ?? repo.defaultBranch) === branch);
}

export function protectionOf(repo: RuledRepository, branch: string): BranchRules | undefined {
  return rulesFor(repo, branch).find(({ source }) => source === 'classic');
}

export function reviewRulesFor(repo: RuledRepository, branch: string): ReviewRule[] {
  return rulesFor(repo, branch).flatMap(({ reviews }) => reviews ?? []);
}

export function queueMethod(repo: RuledRepository, branch: string): MergeMethod | undefined {
  return rulesFor(repo, branch).find(({ queue }) => queue)?.queue;
}
