import type { Account, Seconds } from './basic-types.ts';

export const CHECK_STATUSES = ['queued', 'in_progress', 'completed'] as const;
/** Worst first. */
export const CONCLUSIONS = [
  'action_required',
  'failure',
  'timed_out',
  'cancelled',
  'success',
  'neutral',
  'skipped',
] as const;
export type CheckStatus = (typeof CHECK_STATUSES)[number];
export type Conclusion = (typeof CONCLUSIONS)[number];

/** An App as checks and rules know it. It need not be installed. */
export interface CheckApp {
  id: number;
  slug: string;
  bot: Account;
}

export interface CheckOutput {
  title?: string;
  summary?: string;
  text?: string;
}

/** In a workflow run's suite, a check run is also the Actions job with the same id. */
export interface CheckRun {
  id: number;
  suite: CheckSuite;
  name: string;
  status: CheckStatus;
  conclusion: Conclusion | null;
  output: CheckOutput;
  /** What an Actions job's log holds. */
  log: string;
  attempt: number;
  startedAt: Seconds;
  completedAt?: Seconds;
}

export interface CheckSuite {
  id: number;
  app: CheckApp;
  sha: string;
  branch: string | null;
  /** Oldest first, earlier attempts included. */
  runs: CheckRun[];
  attempt: number;
  createdAt: Seconds;
  updatedAt: Seconds;
  workflow?: WorkflowRun;
}

export interface WorkflowRun {
  runId: number;
  runNumber: number;
  /** Shared by every run of the workflow. */
  workflowId: number;
  name: string;
  event: 'push' | 'pull_request';
}

export type WorkflowSuite = CheckSuite & { workflow: WorkflowRun };
