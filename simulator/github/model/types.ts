import type { KeyObject } from 'node:crypto';
import type { BareRepository } from '../git/bare-repository.ts';
import type { Comparison } from '../git/history.ts';
import type { LfsObjects } from '../git/lfs-objects.ts';
import type { Account, Permission, Seconds } from './basic-types.ts';
import type { CheckApp, CheckSuite } from './check-types.ts';
import type { BranchRules } from './rules.ts';

export * from './basic-types.ts';

/** Named as in GitHub's API. */
export interface MergeSettings {
  allow_merge_commit: boolean;
  allow_squash_merge: boolean;
  allow_rebase_merge: boolean;
  delete_branch_on_merge: boolean;
}

export interface RepositorySettings extends MergeSettings {
  has_pull_requests: boolean;
  pull_request_creation_policy: 'all' | 'collaborators_only';
}

export interface App extends CheckApp {
  publicKey: KeyObject;
  tokenLifetimeMs: number;
  tokenDelayMs: number;
  /** The id of its first installation. */
  installationId: number;
  /** By the account that each is on. One is made when it is first needed. */
  installations: Map<Account, Installation>;
  permissions: Record<string, string>;
  events: string[];
  /** The account that registered it from a manifest. It can be installed on that account alone. */
  owner?: Account;
  installed: boolean;
}

export interface Installation {
  id: number;
  owner: Account;
  state: 'active' | 'suspended' | 'deleted';
  /** The owner's repositories that were taken out of it. */
  removed: Set<Repository>;
}

/** An App's credentials, waiting to be fetched by whoever sent its manifest. */
export interface Registration {
  app: App;
  pem: string;
  webhookSecret: string | null;
  expiresAtMs: number;
}

/** What an installation token may do, and until when. */
export interface InstallationToken {
  app: App;
  installation: Installation;
  knownAtMs: number;
  expiresAtMs: number;
  repositories?: Repository[];
  permissions: Record<string, string>;
}

/** A user's token that may do only part of what the user may. */
export interface FineGrainedToken {
  account: Account;
  permissions: Record<string, string>;
}

export interface Label {
  id: number;
  name: string;
  color: string;
  description: string | null;
}

export interface Comment {
  id: number;
  author: Account;
  body: string;
  createdAt: Seconds;
  updatedAt: Seconds;
}

export interface IssueEvent {
  id: number;
  event: 'labeled' | 'unlabeled' | 'renamed' | 'closed' | 'reopened' | 'merged';
  actor: Account;
  at: Seconds;
  label?: { name: string; color: string };
  rename?: { from: string; to: string };
  commit?: string;
}

export interface Issue {
  id: number;
  repo: Repository;
  number: number;
  author: Account;
  title: string;
  body: string | null;
  state: 'open' | 'closed';
  stateReason: string | null;
  closed?: { by: Account; at: Seconds };
  createdAt: Seconds;
  updatedAt: Seconds;
  /** When the title or body last changed. */
  editedAt?: Seconds;
  bodyEdits: { editor: Account; at: Seconds }[];
  labels: Label[];
  comments: Comment[];
  /** To its comments, inline comments and reviews, whose ids are the subjects. */
  reactions: { id: number; subject: number; author: Account; content: string; at: Seconds }[];
  events: IssueEvent[];
  blockedBy: Issue[];
  pull?: PullDetails;
}

export interface PullDetails {
  id: number;
  head: string;
  headSha: string;
  base: string;
  /** As on GitHub, the base when the head last moved, not the base's present tip. */
  baseSha: string;
  draft: boolean;
  /** It shows as coming from this account's fork, though its branch is here. */
  fork?: Account | undefined;
  merge?: { by: Account; at: Seconds; sha: string };
  reviews: Review[];
  /** Set while it is in its base's merge queue, which is ordered by this id. */
  queueEntry?: { id: number };
}

/** Every pull request is also an Issue, and shares its number, labels and comments. */
export type Pull = Issue & { pull: PullDetails };

export interface Review {
  id: number;
  author: Account;
  state: 'APPROVED' | 'CHANGES_REQUESTED' | 'COMMENTED' | 'DISMISSED';
  body: string;
  sha: string;
  at: Seconds;
  comments: ReviewComment[];
}

export interface ReviewComment {
  id: number;
  path: string;
  /** In the present head. Null once a push has changed that line. */
  line: number | null;
  originalLine: number;
  originalSha: string;
  diffHunk: string;
  body: string;
  /** The first comment of its thread. */
  inReplyTo?: ReviewComment;
  /** Kept on the first comment of a thread. */
  resolvedBy?: Account;
}

export interface CommitStatus {
  id: number;
  sha: string;
  state: 'error' | 'failure' | 'pending' | 'success';
  context: string;
  description: string | null;
  targetUrl: string | null;
  creator: Account;
  at: Seconds;
}

export interface Repository {
  id: number;
  owner: Account;
  name: string;
  formerNames: string[];
  defaultBranch: string;
  renamedBranches: Map<string, string>;
  git: BareRepository;
  lfs: LfsObjects;
  /** When it is not set, the repository shows as public but git needs a token. */
  private?: boolean;
  /** Branches and tags by full name, as of the last write. */
  refs: Map<string, string>;
  /** By pair of SHAs, so an entry is never out of date. */
  comparisons: Map<string, Comparison>;
  /** Those that GitHub itself has signed. */
  signedCommits: Set<string>;
  lastPushers: Map<string, Account>;
  permissions: Map<Account, Permission>;
  createdAt: Seconds;
  pushedAt: Seconds;
  lastNumber: number;
  issues: Map<number, Issue>;
  /** Numbers whose Issue is no longer here. */
  removedIssues: Map<number, Issue | 'deleted'>;
  labels: Label[];
  statuses: CommitStatus[];
  suites: CheckSuite[];
  settings: RepositorySettings;
  rules: BranchRules[];
  rulesHidden?: boolean;
  rerunsForbidden?: boolean;
  archived?: boolean;
  /** While this is not empty, no pull request's mergeability is known. */
  mergeabilityDelays: Set<symbol>;
}

/** One action on one Git LFS object, which the batch API has allowed. */
export interface LfsTransfer {
  action: 'upload' | 'verify' | 'download';
  repo: Repository;
  oid: string;
  size: number;
  account: Account;
  expiresAtMs: number;
}

export type WriteKind =
  | `issue.${'opened' | 'edited' | 'closed' | 'reopened' | 'labeled' | 'unlabeled' | 'transferred' | 'deleted'}`
  | `pull.${'opened' | 'edited' | 'closed' | 'reopened' | 'labeled' | 'unlabeled' | 'merged'}`
  | `pull.${'enqueued' | 'dequeued'}`
  | `${'comment' | 'label'}.${'created' | 'edited' | 'deleted'}`
  | `dependency.${'added' | 'removed'}`
  | `repository.${'renamed' | 'edited'}`
  | 'branch.renamed'
  | `review.${'submitted' | 'replied' | 'dismissed'}`
  | `thread.${'resolved' | 'unresolved'}`
  | `check.${'created' | 'updated'}`
  | 'reaction.created'
  | 'workflow.rerun'
  | 'status.created'
  /** A ref moved by `git push`. */
  | 'push'
  /** A ref moved by a REST call, such as a merge. */
  | 'ref.updated';

/** A change that took effect. */
export interface Write {
  kind: WriteKind;
  repo: string;
  actor: string;
  /** Milliseconds since the epoch. */
  at: number;
  number?: number;
  id?: number;
  /** The new value of a ref (zeros once deleted), a pull request's head, or a merge commit. */
  sha?: string;
  /** The old value of a ref (zeros if new), or the head that was merged. */
  before?: string;
  ref?: string;
  forced?: boolean;
  /** On a merge that broke the branch's rules, and went through only because an admin made it. */
  bypassed?: true;
  /** The names of the jobs that a re-run queued. */
  jobs?: string[];
  /** A label, a status context, a check, a workflow, a merge method, a reason for leaving the queue or a new name. */
  name?: string;
  /** The body as written, which a later edit may replace. */
  text?: string;
}
