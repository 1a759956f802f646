import { attach } from './http/attachments.ts';
import { checkApp } from './model/checks.ts';
import { type Withdrawal, withdrawApp } from './model/installations.ts';
import { addIssue, addLabels, deleteIssue, newIssue, transferIssue } from './model/issues.ts';
import { openPull } from './model/pulls.ts';
import { type BranchRules, protectionOf, type Restrictions, type ReviewRule } from './model/rules.ts';
import {
  type AppOptions,
  addApp,
  addFineGrainedToken,
  addRepository,
  addUser,
  type RepositoryOptions,
} from './model/setup.ts';
import type { GitHub } from './model/state.ts';
import {
  type Issue,
  MERGE_METHODS,
  type MergeMethod,
  type Permission,
  type RepositorySettings,
} from './model/types.ts';
import { type IssueView, namedAccount, namedIssue, namedRepository, viewIssue } from './views.ts';

type FilledTemplate = { title: string; body?: string; labels: string[] };

/** What is done in GitHub's settings or its web pages, and has no REST call here. */
export function createAdministration(gh: GitHub, dir: string) {
  function plainIssue(repo: string, number: number): Issue {
    const issue = namedIssue(gh, repo, number);
    if (issue.pull) throw new Error(`${repo}#${number} is a pull request, which cannot be moved or deleted`);
    return issue;
  }

  return {
    /** Returns the user's token, `token-LOGIN`. The permission holds in every repository. */
    addUser: (login: string, permission: Permission, options?: { type?: 'User' | 'Bot' }): string =>
      `token-${addUser(gh, login, permission, options?.type).login}`,
    /** Another token of that user, with only these permissions, such as `{ issues: 'write' }`. */
    addFineGrainedToken: (login: string, permissions: Record<string, 'read' | 'write'>): string =>
      addFineGrainedToken(gh, namedAccount(gh, login), permissions),
    /** With `repo`, for that repository alone. */
    setPermission(login: string, permission: Permission, repo?: string): void {
      const account = namedAccount(gh, login);
      if (repo) namedRepository(gh, repo).permissions.set(account, permission);
      else account.permission = permission;
    },
    /** Copies the git repository at `source` and its Git LFS objects, with its HEAD as the default branch. */
    addRepository: (repo: string, source: string, options?: RepositoryOptions): Promise<{ id: number }> =>
      gh.exclusively(async () => ({ id: await addRepository(gh, dir, repo, source, options) })),
    /** Installs an App on every repository. It acts as `SLUG[bot]`. */
    addApp: (app: AppOptions): { installationId: number; login: string } => ({
      installationId: addApp(gh, app).installationId,
      login: `${app.slug}[bot]`,
    }),
    /** Takes the App's access to a repository away, with GitHub's webhook. Returns a function that gives it back. */
    withdrawApp(slug: string, repo: string, how: Withdrawal): () => void {
      const app = gh.apps.find((each) => each.slug === slug);
      if (!app) throw new Error(`The local GitHub has no App "${slug}"`);
      return withdrawApp(gh, app, namedRepository(gh, repo), how);
    },
    /** Opens an Issue as a template does: the labels are applied in the submitter's name, whatever their access. */
    openFromTemplate: (login: string, repo: string, { title, body, labels }: FilledTemplate): Promise<IssueView> =>
      gh.exclusively(async () => {
        const issue = newIssue(gh, namedRepository(gh, repo), namedAccount(gh, login), title, body);
        await addIssue(gh, issue);
        await addLabels(gh, issue, issue.author, labels);
        return viewIssue(gh, issue);
      }),
    /** Returns the Issue in the new repository. The actor is the repository's owner unless `by` names a user. */
    transferIssue: (repo: string, number: number, to: string, by?: string): Promise<IssueView> =>
      gh.exclusively(async () => {
        const issue = plainIssue(repo, number);
        const actor = by ? namedAccount(gh, by) : issue.repo.owner;
        return viewIssue(gh, await transferIssue(gh, issue, namedRepository(gh, to), actor));
      }),
    /** `head` is a branch of the repository itself, which shows as the fork's. Returns the number. */
    openPullFromFork: (
      login: string,
      repo: string,
      pull: { title: string; head: string; base: string },
    ): Promise<number> =>
      gh.exclusively(async () => {
        const fork = namedAccount(gh, login);
        return (await openPull(gh, namedRepository(gh, repo), fork, { ...pull, fork })).number;
      }),

    /** Uploads a file, as dropping it into a comment does. Returns its address. */
    attach: (repo: string, bytes: Buffer, type = 'image/png'): string =>
      attach(gh, namedRepository(gh, repo), bytes, type),

    addSigningKey(login: string, publicKey: string): void {
      namedAccount(gh, login).signingKey = publicKey.trim();
    },

    deleteIssue: (repo: string, number: number): Promise<void> =>
      gh.exclusively(() => deleteIssue(gh, plainIssue(repo, number))),
  };
}

export interface ProtectionOptions extends Partial<Omit<ReviewRule, 'mergeMethods'>>, Restrictions {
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
  name?: string;
  mergeMethods?: MergeMethod[];
}

/** Naming any part of the pull request rule turns it on. */
function reviewRule(options: RulesetOptions): ReviewRule | undefined {
  const { approvals, dismissStaleReviews = false, resolveThreads = false, mergeMethods } = options;
  if (approvals === undefined && !dismissStaleReviews && !resolveThreads && !mergeMethods) return undefined;
  const methods = mergeMethods ?? [...MERGE_METHODS];
  return { approvals: approvals ?? 0, dismissStaleReviews, resolveThreads, mergeMethods: methods };
}

/** A repository's settings pages. Each function returned undoes its call. */
export function createRepositorySettings(gh: GitHub) {
  function addRules(name: string, source: BranchRules['source'], options: RulesetOptions): () => void {
    const repo = namedRepository(gh, name);
    const { branch, requiredChecks = [], strict = false, linearHistory = false, mergeQueue } = options;
    const { name: title = 'Rules', signatures, locked, pushers, deployments } = options;
    const rules: BranchRules = {
      ...{ name: title, signatures, locked, pushers, deployments },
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
    configureRepository: (repo: string, settings: Partial<RepositorySettings>): void =>
      void Object.assign(namedRepository(gh, repo).settings, settings),
    addRuleset: (repo: string, rules: RulesetOptions): (() => void) => addRules(repo, 'ruleset', rules),
    /** Classic protection, which replaces any that the branch had. */
    protectBranch: (repo: string, rules: ProtectionOptions): (() => void) => addRules(repo, 'classic', rules),
    /** The rules endpoint answers 403, as for a private repository on the free plan. */
    hideRules: (repo: string): (() => void) => turnOn(repo, 'rulesHidden'),
    /** Re-running jobs answers 403. */
    forbidReruns: (repo: string): (() => void) => turnOn(repo, 'rerunsForbidden'),
    /** Shows it as archived. Writes are still taken. */
    archive: (repo: string): (() => void) => turnOn(repo, 'archived'),
  };
}
