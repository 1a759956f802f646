import { type Withdrawal, withdrawApp } from './model/installations.ts';
import { addIssue, deleteIssue, newIssue, transferIssue } from './model/issues.ts';
import { addLabels } from './model/labels.ts';
import { type AppOptions, addApp, addRepository, addUser, type RepositoryOptions } from './model/setup.ts';
import type { GitHub } from './model/state.ts';
import type { Issue, Permission } from './model/types.ts';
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
  /** Returns the Issue in its new home. The actor is the repository's owner unless `by` names a user. */
  transferIssue(repo: string, number: number, to: string, by?: string): Promise<IssueView>;
  deleteIssue(repo: string, number: number, by?: string): Promise<void>;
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
    deleteIssue: (repo, number, by) =>
      gh.exclusively(() => {
        const issue = plainIssue(repo, number);
        return deleteIssue(gh, issue, by ? namedAccount(gh, by) : issue.repo.owner);
      }),
  };
}
