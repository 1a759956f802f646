import type { ChangeEvidence } from '../evidence/evidence.ts';
import type { Check, CheckReport } from '../issue/state.ts';
import type { Opinion } from './facts.ts';

/** What GitHub and git show of a merge. */
interface Merge {
  pullRequest: number;
  mergedAt: string;
  mergedBy: string;
  baseBranch: string;
  /** The merge commit's first parent. */
  baseSha: string | null;
  headSha: string;
  mergeSha: string | null;
  onBase: boolean;
  /** A commit that had been force-pushed off the base, and whose content the merge brought back. */
  withdrawn?: string | undefined;
  /** Whether the merge commit's own tree passed verification. */
  mergedTreeVerified: boolean;
}

/** What was delivered, and on what evidence. It stays in the Issue's record. */
export interface Receipt extends Merge {
  approval: { by: string; at: string; title: string; textSha256: string } | null;
  /** Null when Control never verified the head that was merged. */
  commands: Check[] | null;
  headChecks: CheckReport;
  mergeChecks: CheckReport;
  approvals: { by: string; sha: string | null }[];
  allowedPaths: { path: string; by: string }[];
  feedback: { fixed: number; declined: number; handed: number; open: number; answered?: number | undefined };
  /** Tests that existed before, and that the change edited or deleted. */
  changedTests: { total: number; paths: { path: string; change: 'edited' | 'deleted' }[] };
  /** Absent when Control never verified the head that was merged. */
  evidence?: ChangeEvidence | undefined;
  agent: string;
  model: string | null;
  sessions: number;
  tokens: number;
  /** Null when a model had no price. */
  costUsd?: number | null;
}

/** What a receipt is written from. */
export interface ConfirmedMerge extends Merge {
  headChecks: CheckReport;
  opinions: Opinion[];
  changedFiles: Receipt['changedTests']['paths'];
}
