import { checkApp } from './model/checks.ts';
import { type Withdrawal, withdrawApp } from './model/installations.ts';
import { addIssue, deleteIssue, newIssue, transferIssue } from './model/issues.ts';
import { addLabels } from './model/labels.ts';
import { type BranchRules, protectionOf, type ReviewRule } from './model/rules.ts';
import { type AppOptions, addApp, addRepository, addUser, type RepositoryOptions } from './model/setup.ts';
import type { GitHub } from './model/state.ts';
import { type Issue, MERGE_METHODS, type MergeMethod, type MergeSettings, type Permission } from './model/types.ts';
import { type IssueView, namedAccount, namedIssue, namedRepository, viewIssue } from './views.ts';

/** What is done in GitHub's settings or its web pages, and has no REST call here. */
export interface Administration {
  /** Returns the user's token, `token-LOGIN`. The permission holds in every repository. */
  addUser(login: string, permission: Permission, options?: { type?: 'User' | 'Bot' }): string;
  /** With `repo`, for that repository alone. */
  setPermission(login: string, permission: Permission, repo?: string): void;
  /** Copies the git repository at `source` and its Git LFS objects, with its HEAD as the default branch. */
  addRepository(repo: string, source: string, options?: RepositoryOptions): Promise<{ id: number }>;
  /** Installs an App on every repository. It acts as `SLUG[bot]`. */
  addApp(app: AppOptions): { installationId: number; login: string };
  /** Takes the App's access to a repository away, with GitHub's webhook. Returns a function that gives it back. */
  withdrawApp(slug: string, repo: string, how: Withdrawal): () => void;
  /** Opens an Issue as a template does: the labels are applied in the submitter's name, whatever their access. */
  openFromTemplate(
    login: string,
    repo: string,
    issue: { title: string; body?: string; labels: string[] },
  ): Promise<IssueView>;
  /** Returns the Issue in the new repository. The actor is the repository's owner unless `by` names a user. */
  transferIssue(repo: string, number: number, to: string, by?: string): Promise<IssueView>;
  deleteIssue(repo: string, number: number): Promise<void>;
}

export function createAdministration(gh: GitHub, dir: string): Administration {
  function plainIssue(repo: string, number: number): Issue {
    const issue = namedIssue(gh, repo, number);
    if (issue.pull) throw new Error(`${repo}#${number} is a pull request, which cannot be moved or deleted`);
    return issue;
  }

  return {
    addUser: (login, permission, options) => `token-${addUser(gh, login, permission, options?.type).login}`,
    setPermission(login, permission, repo) {
      const account = namedAccount(gh, login);
      if (repo) namedRepository(gh, repo).permissions.set(account, permission);
      else account.permission = permission;
    },
    addRepository: (repo, source, options) =>
      gh.exclusively(async () => ({ id: await addRepository(gh, dir, repo, source, options) })),
    addApp: (app) => ({ installationId: addApp(gh, app).installationId, login: `${app.slug}[bot]` }),
    withdrawApp(slug, repo, how) {
      const app = gh.apps.find((each) => each.slug === slug);
      if (!app) throw new Error(`The local GitHub has no App "${slug}"`);
      return withdrawApp(gh, app, namedRepository(gh, repo), how);
    },
    openFromTemplate: (login, repo, { title, body, labels }) =>
      gh.exclusively(async () => {
        const issue = newIssue(gh, namedRepository(gh, repo), namedAccount(gh, login), title, body);
        await addIssue(gh, issue);
        await addLabels(gh, issue, issue.author, labels);
        return viewIssue(gh, issue);
      }),
    transferIssue: (repo, number, to, by) =>
      gh.exclusively(async () => {
        const issue = plainIssue(repo, number);
        const actor = by ? namedAccount(gh, by) : issue.repo.owner;
        return viewIssue(gh, await transferIssue(gh, issue, namedRepository(gh, to), actor));
      }),
    deleteIssue: (repo, number) => gh.exclusively(() => deleteIssue(gh, plainIssue(repo, number))),
  };
}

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
function reviewRule(options: RulesetOptions): ReviewRule | undefined {
  const { approvals, dismissStaleReviews = false, resolveThreads = false, mergeMethods } = options;
  if (approvals === undefined && !dismissStaleReviews && !resolveThreads && !mergeMethods) return undefined;
  const methods = mergeMethods ?? [...MERGE_METHODS];
  return { approvals: approvals ?? 0, dismissStaleReviews, resolveThreads, mergeMethods: methods };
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
