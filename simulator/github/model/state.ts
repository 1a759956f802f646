import { type Account, PERMISSIONS, type Permission, type Seconds } from './basic-types.ts';
import type {
  App,
  FineGrainedToken,
  Installation,
  InstallationToken,
  Issue,
  LfsTransfer,
  Pull,
  Registration,
  Repository,
  Write,
} from './types.ts';

/** Everything one local GitHub knows. A request gets a shallow copy with its own `api`, so methods are fields. */
export class GitHub {
  /** Where pages and git are served. */
  readonly web: string;
  /** The REST root that the current request came through. */
  readonly api: string;
  readonly sendWebhook: (event: string, payload: Record<string, unknown>) => void;
  readonly startedAt = now();
  readonly accounts: Account[] = [];
  readonly apps: App[] = [];
  readonly tokens = new Map<string, InstallationToken>();
  readonly fineGrainedTokens = new Map<string, FineGrainedToken>();
  /** By the code that fetches them. */
  readonly registrations = new Map<string, Registration>();
  readonly repositories: Repository[] = [];
  /** While this is not empty, pull requests do not follow their branches. */
  readonly headLags = new Set<symbol>();
  /** Job logs that can be downloaded, by path. */
  readonly logLinks = new Map<string, { text: string; expiresAtMs: number }>();
  readonly attachments = new Map<string, { bytes: Buffer; type: string; isPublic: boolean }>();
  readonly attachmentSignatures = new Map<string, { id: string; expiresAtMs: number }>();
  /** By the Authorization header that allows each. */
  readonly lfsTransfers = new Map<string, LfsTransfer>();
  readonly writes: Write[] = [];
  readonly writeListeners = new Set<(write: Write) => void>();
  /** Far from any Issue number, so that a caller who mixes the two up fails. */
  lastId = 100_000;
  readonly nextId = (): number => ++this.lastId;
  queue: Promise<unknown> = Promise.resolve();

  constructor(url: string, sendWebhook: GitHub['sendWebhook']) {
    this.web = this.api = url;
    this.sendWebhook = sendWebhook;
  }

  /** Runs one piece of work at a time, so that no caller sees half of a merge or a push. */
  readonly exclusively = <T>(work: () => T | Promise<T>): Promise<T> => {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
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
  const entry = { ...write, repo: fullName(repo), actor: actor.login, at: Date.now() };
  gh.writes.push(entry);
  for (const listener of gh.writeListeners) listener(entry);
}
