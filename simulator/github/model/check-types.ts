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

export interface Annotation {
  message: string;
  /** By default `.github`, where GitHub puts its own remarks. */
  path?: string;
  line?: number;
  level?: 'notice' | 'warning' | 'failure';
}

/** In a workflow run's suite, a check run is also the Actions job with the same id. */
export interface CheckRun {
  id: number;
  suite: CheckSuite;
  name: string;
  /** Tells apart jobs of one name, such as the legs of a matrix. The API does not show it. */
  leg?: string;
  status: CheckStatus;
  conclusion: Conclusion | null;
  output: CheckOutput;
  annotations: Annotation[];
  /** What an Actions job's log holds. A job that never started has none. */
  log: string | null;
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
  /** Where its check runs do not tell it. It holds until one of them changes. */
  result?: SuiteResult;
}

export interface SuiteResult {
  status: CheckStatus | 'waiting';
  conclusion: Conclusion | 'startup_failure' | null;
}

export interface WorkflowRun {
  runId: number;
  runNumber: number;
  /** Shared by every run of the workflow. */
  workflowId: number;
  name: string;
  event: string;
}

export type WorkflowSuite = CheckSuite & { workflow: WorkflowRun };
