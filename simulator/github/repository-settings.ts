import { checkApp } from './model/checks.ts';
import { type BranchRules, protectionOf, type ReviewRule } from './model/rules.ts';
import type { GitHub } from './model/state.ts';
import { MERGE_METHODS, type MergeMethod, type MergeSettings } from './model/types.ts';
import { namedRepository } from './views.ts';

export interface ProtectionOptions extends Partial<Omit<ReviewRule, 'mergeMethods'>> {
  /** The default branch, if left out. */
  branch?: string;
  /** A name, or a name and the slug of the one App whose result counts. */
  requiredChecks?: (string | { context: string; app: string })[];
  /** The head must contain the tip of the base. It takes effect only with a required check. */
  strict?: boolean;
  linearHistory?: boolean;
  /** `true` merges by squashing. */
  mergeQueue?: boolean | MergeMethod;
}

export interface RulesetOptions extends ProtectionOptions {
  mergeMethods?: MergeMethod[];
}

/** A repository's settings pages. Each function returned undoes its call. */
export interface RepositorySettings {
  configureRepository(repo: string, settings: Partial<MergeSettings>): void;
  addRuleset(repo: string, rules: RulesetOptions): () => void;
  /** Classic protection, which replaces any that the branch had. */
  protectBranch(repo: string, rules: ProtectionOptions): () => void;
  /** The rules endpoint answers 403, as for a private repository on the free plan. */
  hideRules(repo: string): () => void;
  /** Re-running jobs answers 403. */
  forbidReruns(repo: string): () => void;
  /** Shows it as archived. Writes are still taken. */
  archive(repo: string): () => void;
}

/** Naming any part of the pull request rule turns it on. */
function reviewRule({
  approvals,
  dismissStaleReviews,
  resolveThreads,
  mergeMethods,
}: RulesetOptions): ReviewRule | undefined {
  if (approvals === undefined && !dismissStaleReviews && !resolveThreads && !mergeMethods) return undefined;
  return {
    approvals: approvals ?? 0,
    dismissStaleReviews: dismissStaleReviews ?? false,
    resolveThreads: resolveThreads ?? false,
    mergeMethods: mergeMethods ?? [...MERGE_METHODS],
  };
}

export function createRepositorySettings(gh: GitHub): RepositorySettings {
  function addRules(name: string, source: BranchRules['source'], options: RulesetOptions): () => void {
    const repo = namedRepository(gh, name);
    const { branch, requiredChecks = [], strict = false, linearHistory = false, mergeQueue } = options;
    const rules: BranchRules = {
      ...{ id: gh.nextId(), source, branch, strict, linearHistory, reviews: reviewRule(options) },
      checks: requiredChecks.map((check) =>
        typeof check === 'string' ? { context: check } : { context: check.context, app: checkApp(gh, check.app) },
      ),
      queue: mergeQueue === true ? 'squash' : mergeQueue || undefined,
    };
    const remove = (unwanted: BranchRules | undefined): void => {
      repo.rules = repo.rules.filter((other) => other !== unwanted);
    };
    if (source === 'classic') remove(protectionOf(repo, branch ?? repo.defaultBranch));
    repo.rules.push(rules);
    return () => remove(rules);
  }

  function turnOn(name: string, flag: 'rulesHidden' | 'rerunsForbidden' | 'archived'): () => void {
    const repo = namedRepository(gh, name);
    repo[flag] = true;
    return () => {
      repo[flag] = false;
    };
  }

  return {
    configureRepository: (repo, settings) => void Object.assign(namedRepository(gh, repo).settings, settings),
    addRuleset: (repo, rules) => addRules(repo, 'ruleset', rules),
    protectBranch: (repo, rules) => addRules(repo, 'classic', rules),
    hideRules: (repo) => turnOn(repo, 'rulesHidden'),
    forbidReruns: (repo) => turnOn(repo, 'rerunsForbidden'),
    archive: (repo) => turnOn(repo, 'archived'),
  };
}
