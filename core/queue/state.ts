import type { Limits } from '../settings.ts';

/** The queue travels in one payload at continue-as-new, and Temporal refuses one over 2 MB. */
export const MAX_QUEUE = 15_000;

/** Room past `limits.queue` for work under way. New work waits for that to finish, so refusing it could deadlock. */
export const RESERVED_ROOM = 1000;

/** Ranks below this are work that has started, which goes ahead of all new work. */
export const NEW_WORK_RANK = 3;

/** One request of one session for a slot. */
export interface Ticket {
  repoId: number;
  number: number;
  session: number;
  /** Tells this request from the session's earlier ones. */
  nonce: string;
  rank: number;
  since: number;
  endpoint: string;
  agent?: string | undefined;
  /** The host that has the workspace. */
  host: string | undefined;
  /** The graph's node that it is for. */
  node?: string | undefined;
  /** Locks, across all Issues. They come all at once with the slot, so no holder ever waits and none can deadlock. */
  resources?: string[] | undefined;
  /** Its session was last told that it waits for a pause or an outage. */
  knowsOfPause?: boolean;
}

export interface Holder {
  ticket: Ticket;
  host: string;
}

export interface Host {
  capacity: number;
  seenAt: number;
  drained: boolean;
  /** It counts as alive until a worker reports that its lease has ended. Any other must report for itself. */
  hasLease?: boolean;
}

/** Something that sessions need is down. */
export interface Outage {
  scope: `endpoint:${string}` | `agent:${string}` | `host:${string}` | 'daily-budget';
  reason: string;
  retryAfterMs?: number | undefined;
}

export interface Pause {
  reason: string;
  until: number;
  /** What `Retry-After` asked for, which even a restart does not shorten. */
  notBefore: number;
  failures: number;
  /** The Issues that ran into it. Others try first, in case the fault lies with these alone. */
  suspects: string[];
  /** The nonce of the one session that is trying whether it is over. */
  probe?: string;
}

export interface QueueSettings {
  limits: Limits;
  heartbeatTimeout: number;
  hostTimeout: number;
  backoff: number;
}

export interface Queue {
  settings: QueueSettings;
  /** In order of rank, then age. */
  waiting: Ticket[];
  holders: Holder[];
  hosts: Record<string, Host>;
  /** By repository id: its names, and the count of grants when it was last served. */
  repos: Record<number, { names: string[]; servedAt: number }>;
  grants: number;
  /** By repository id: the Issues that have a pull request open, or are on their way to one. */
  underway: Record<number, number[]>;
  paused: boolean;
  pausedRepos: string[];
  outages: Record<string, Pause>;
}

export type OperatorPauses = Pick<Queue, 'paused' | 'pausedRepos'>;

export function newQueue(settings: QueueSettings): Queue {
  const empty = { waiting: [], holders: [], hosts: {}, repos: {}, underway: {}, pausedRepos: [], outages: {} };
  return { settings, grants: 0, paused: false, ...empty };
}

export interface Enqueue {
  ticket: Ticket;
  repoNames: string[];
  /** Set when the session already runs there and only tells a new scheduler so. */
  holding?: string;
}

export type Admission = { admitted: true; waiting?: string } | { admitted: false; waiting: string };

export interface Grant {
  nonce: string;
  host: string;
  /** The outages that this session tries out, and must report over. */
  probes: string[];
}

export interface Release {
  nonce: string;
  outage?: Outage | undefined;
}

export interface RepoNames {
  repoId: number;
  /** Its current name, and the one in control.yaml. */
  names: string[];
}

export interface HostReport {
  name: string;
  capacity: number;
  state: 'started' | 'alive' | 'leaving';
}

export interface Underway {
  repoId: number;
  number: number;
  underway: boolean;
}
