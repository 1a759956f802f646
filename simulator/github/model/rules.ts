import type { CheckApp } from './check-types.ts';
import type { MergeMethod, Repository } from './types.ts';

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

/** A ruleset or a classic protection. All that cover a branch apply together. */
export interface BranchRules {
  id: number;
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

export function rulesFor(repo: Repository, branch: string): BranchRules[] {
  return repo.rules.filter((rules) => (rules.branch ?? repo.defaultBranch) === branch);
}

export function protectionOf(repo: Repository, branch: string): BranchRules | undefined {
  return rulesFor(repo, branch).find(({ source }) => source === 'classic');
}

export function reviewRulesFor(repo: Repository, branch: string): ReviewRule[] {
  return rulesFor(repo, branch).flatMap(({ reviews }) => reviews ?? []);
}

export function queueMethod(repo: Repository, branch: string): MergeMethod | undefined {
  return rulesFor(repo, branch).find(({ queue }) => queue)?.queue;
}
