// The operator's settings that rules read. Keys are spelt as in control.yaml; durations are milliseconds.

import type { Effort } from './model.ts';

export interface Labels {
  trigger: string;
  needs_you: string;
  priority_high: string;
  priority_low: string;
}

export interface Budget {
  usd_per_issue: number;
  usd_per_day: number;
  tokens_per_issue: number;
  tokens_per_day?: number | undefined;
  sessions_per_issue: number;
  session_time: number;
  command_time: number;
  repairs: number;
  failures_in_a_row: number;
}

/** A named set of agent, model, effort and budget. What it leaves out is as without it. */
export interface Profile {
  agent?: string | undefined;
  model?: string | undefined;
  effort?: Effort | undefined;
  budget: Partial<Pick<Budget, 'usd_per_issue' | 'tokens_per_issue' | 'sessions_per_issue' | 'session_time'>>;
}

export interface Limits {
  sessions: number;
  sessions_per_repo: number;
  open_pull_requests: number;
  queue: number;
}

export interface Recovery {
  heartbeat_timeout: number;
  host_timeout: number;
  checkpoint_every: number;
  stall_after: number;
  backoff: number;
}

export interface Settings {
  pull_requests: { gather: number; checks_grace: number; checks_deadline: number };
  github: { app_id?: number | undefined };
  commits: { name?: string | undefined; email?: string | undefined; signing_key_file?: string | undefined };
  labels: Labels;
  budget: Budget;
  recovery: Recovery;
  profiles: Record<string, Profile>;
  default_agent: string;
  agents: Record<string, { endpoint: string; model: string }>;
}

/** Who can sign Control's commits. GitHub signs only what an App commits under its own name. */
export function signerOf({ github, commits }: Pick<Settings, 'github' | 'commits'>): 'key' | 'github' | undefined {
  if (commits.signing_key_file) return 'key';
  return github.app_id && !commits.name && !commits.email ? 'github' : undefined;
}
