import type { Check } from './issue/state.ts';
import { short } from './names.ts';
import { describeCheck } from './wording/checks.ts';

export const CHECK_RUN_KINDS = ['verification', 'hook', 'merge', 'node', 'fan-in', 'set-up', 'ci'] as const;

/** One go at some checks, kept for people to read. Nothing is decided from it. */
export interface CheckRun {
  at: string;
  kind: (typeof CHECK_RUN_KINDS)[number];
  sha: string;
  /** That made the commit, or that was being set up. */
  session?: number | undefined;
  node?: string | undefined;
  checks: (Check & { output: string })[];
}

export function titleOf({ kind, sha, node }: Pick<CheckRun, 'kind' | 'sha' | 'node'>): string {
  const titles: Record<CheckRun['kind'], string> = {
    verification: `Verification of ${short(sha)}`,
    hook: `The task_completed hook on ${short(sha)}`,
    merge: `Verification of ${short(sha)} merged with its base`,
    node: `The checks of the node "${node}"`,
    'fan-in': "The checks of the nodes' joined work",
    'set-up': `Set-up${node ? ` for "${node}"` : ''} on ${short(sha)}`,
    ci: `CI on ${short(sha)}`,
  };
  return titles[kind];
}

/** Undefined when it passed. */
export function describeFailure(run: CheckRun): string | undefined {
  const failed = run.checks.find(({ passed }) => !passed);
  return failed && `${titleOf(run)}: ${describeCheck(failed)}.`;
}
