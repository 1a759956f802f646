import { uniqBy } from 'es-toolkit';
import { type CheckRun, type CheckSuite, CONCLUSIONS, type SuiteResult, type WorkflowSuite } from './check-types.ts';
import type { CommitStatus, Repository } from './types.ts';

export function passes({ conclusion }: CheckRun): boolean {
  return conclusion === 'success' || conclusion === 'neutral' || conclusion === 'skipped';
}

export function isWorkflow(suite: CheckSuite): suite is WorkflowSuite {
  return suite.workflow !== undefined;
}

export function suitesOn(repo: Repository, sha: string): CheckSuite[] {
  return repo.suites.filter((suite) => suite.sha === sha);
}

export function findCheckRun(repo: Repository, id: number): CheckRun | undefined {
  return repo.suites.flatMap(({ runs }) => runs).find((run) => run.id === id);
}

/** The newest try at each job or check of one suite. */
export function latestRuns({ runs }: CheckSuite): CheckRun[] {
  return uniqBy(runs.toReversed(), ({ name, leg }) => `${name} ${leg}`).reverse();
}

export function suiteResult(suite: CheckSuite): SuiteResult {
  if (suite.result) return suite.result;
  const runs = latestRuns(suite);
  const unfinished = runs.filter((run) => run.status !== 'completed');
  const status = unfinished.every((run) => run.status === 'queued') ? 'queued' : 'in_progress';
  if (unfinished.length > 0) return { status, conclusion: null };
  const worst = CONCLUSIONS.find((conclusion) => runs.some((run) => run.conclusion === conclusion));
  return { status: 'completed', conclusion: worst ?? null };
}

/** The runs that count towards a merge: a workflow's new run supersedes its old one, but not another workflow's. */
export function currentRuns(repo: Repository, sha: string): CheckRun[] {
  const newestFirst = suitesOn(repo, sha)
    .flatMap(latestRuns)
    .sort((a, b) => b.id - a.id);
  return uniqBy(newestFirst, ({ suite, name, leg }) => `${suite.app.id} ${suite.workflow?.workflowId} ${name} ${leg}`);
}

export function statusesOn(repo: Repository, sha: string): CommitStatus[] {
  return repo.statuses.filter((status) => status.sha === sha).reverse();
}

/** The newest status of each context. */
export function currentStatuses(repo: Repository, sha: string): CommitStatus[] {
  return uniqBy(statusesOn(repo, sha), ({ context }) => context.toLowerCase()).reverse();
}
