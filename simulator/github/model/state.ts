import {
  type Account,
  type App,
  type Installation,
  type InstallationToken,
  type Issue,
  type LfsTransfer,
  PERMISSIONS,
  type Permission,
  type Pull,
  type Registration,
  type Repository,
  type Seconds,
  type Write,
} from './types.ts';

/** Everything one local GitHub knows. */
export interface GitHub {
  /** Where pages and git are served. */
  web: string;
  /** The REST root that the current request came through. */
  api: string;
  startedAt: Seconds;
  accounts: Account[];
  apps: App[];
  tokens: Map<string, InstallationToken>;
  /** By the code that fetches them. */
  registrations: Map<string, Registration>;
  repositories: Repository[];
  /** While this is not empty, pull requests do not follow their branches. */
  headLags: Set<symbol>;
  /** Job logs that can be downloaded, by path. */
  logLinks: Map<string, { text: string; expiresAtMs: number }>;
  /** By the Authorization header that allows each. */
  lfsTransfers: Map<string, LfsTransfer>;
  nextId(): number;
  onWrite(write: Write): void;
  sendWebhook(event: string, payload: Record<string, unknown>): void;
  /** Runs one piece of work at a time, so that no caller sees half of a merge or a push. */
  exclusively<T>(work: () => T | Promise<T>): Promise<T>;
}

export function createState(url: string, callbacks: Pick<GitHub, 'onWrite' | 'sendWebhook'>): GitHub {
  // Far from any Issue number, so that a caller who mixes the two up fails.
  let lastId = 100_000;
  let queue: Promise<unknown> = Promise.resolve();
  return {
    ...callbacks,
    web: url,
    api: url,
    startedAt: now(),
    accounts: [],
    apps: [],
    tokens: new Map(),
    registrations: new Map(),
    repositories: [],
    headLags: new Set(),
    logLinks: new Map(),
    lfsTransfers: new Map(),
    nextId: () => ++lastId,
    exclusively(work) {
      const result = queue.then(work);
      queue = result.catch(() => {});
      return result;
    },
  };
}

export function now(): Seconds {
  return Math.floor(Date.now() / 1000);
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function fullName(repo: Repository): string {
  return `${repo.owner.login}/${repo.name}`;
}

export function findAccount(gh: GitHub, login: string): Account | undefined {
  return gh.accounts.find((account) => sameName(account.login, login));
}

/** Finds a repository by its present name, or else by one it used to have. */
export function findRepository(gh: GitHub, name: string): Repository | undefined {
  return (
    gh.repositories.find((repo) => sameName(fullName(repo), name)) ??
    gh.repositories.find((repo) => repo.formerNames.some((former) => sameName(former, name)))
  );
}

export function allIssues(gh: GitHub): Issue[] {
  return gh.repositories.flatMap((repo) => [...repo.issues.values()]);
}

export function isPull(issue: Issue): issue is Pull {
  return issue.pull !== undefined;
}

export function pullsOf(repo: Repository): Pull[] {
  return [...repo.issues.values()].filter(isPull);
}

export function branchTip(repo: Repository, branch: string): string | undefined {
  return repo.refs.get(`refs/heads/${branch}`);
}

export function branchesOf(repo: Repository): { name: string; sha: string }[] {
  return [...repo.refs]
    .filter(([ref]) => ref.startsWith('refs/heads/'))
    .map(([ref, sha]) => ({ name: ref.slice('refs/heads/'.length), sha }));
}

export function permissionOf(repo: Repository, account: Account): Permission {
  return repo.permissions.get(account) ?? account.permission;
}

/** The App's installation on an account, which may be suspended or deleted. */
export function installationAt(gh: GitHub, app: App, owner: Account): Installation | undefined {
  if (!app.installed || (app.owner ?? owner) !== owner) return undefined;
  const { installations } = app;
  if (!installations.has(owner)) {
    const id = installations.size === 0 ? app.installationId : gh.nextId();
    installations.set(owner, { id, owner, state: 'active', removed: new Set() });
  }
  return installations.get(owner);
}

/** The installation that includes the repository, which may be suspended. */
export function installationOn(gh: GitHub, app: App, repo: Repository): Installation | undefined {
  const installation = installationAt(gh, app, repo.owner);
  return installation?.state === 'deleted' || installation?.removed.has(repo) ? undefined : installation;
}

export function isAtLeast(held: Permission, needed: Permission): boolean {
  return PERMISSIONS.indexOf(held) >= PERMISSIONS.indexOf(needed);
}

export function recordWrite(
  gh: GitHub,
  repo: Repository,
  actor: Account,
  write: Omit<Write, 'repo' | 'actor' | 'at'>,
): void {
  gh.onWrite({ ...write, repo: fullName(repo), actor: actor.login, at: Date.now() });
}
