import type { Check, Examination } from '../issue/state.ts';

/** What Control itself saw of one commit. The pull request, the receipt and the API all show this. */
export interface ChangeEvidence extends Examination {
  sha: string;
  checks: Check[];
  allowedPaths: { path: string; by: string }[];
  /** Of the Issue so far. Null when a model had no price. */
  costUsd: number | null;
}
