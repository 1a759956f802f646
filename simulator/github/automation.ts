import type { SuiteResult } from './model/check-types.ts';
import {
  ACTIONS,
  type CheckChanges,
  checkApp,
  createCheckRun,
  setSuiteResult,
  suiteFor,
  updateCheckRun,
} from './model/checks.ts';
import { mergeIgnoringRules } from './model/merge.ts';
import { type DequeueReason, leaveQueue } from './model/merge-queue.ts';
import { queueMethod } from './model/rules.ts';
import { ensureAccount } from './model/setup.ts';
import { type GitHub, isPull } from './model/state.ts';
import type { Account, Pull } from './model/types.ts';
import { type CheckView, namedIssue, namedRepository, viewCheck } from './views.ts';

interface WhichRun {
  /** `CI` by default. */
  workflow?: string;
  /** What started the run. By default `pull_request` for the head of an open one, and otherwise `push`. */
  event?: string;
  /** Starts another suite (for Actions, another run of the workflow), and leaves the old one on the commit. */
  newSuite?: boolean;
}

export interface CheckReport extends Omit<CheckChanges, 'name'>, WhichRun {
  name: string;
  /** An App's slug. The default, `github-actions`, makes the check a job in a workflow run. */
  app?: string;
}

export type RunReport = WhichRun & Partial<SuiteResult>;

/** What CI and the merge queue would do by themselves. */
export function createAutomation(gh: GitHub) {
  const queueBot = (): Account => ensureAccount(gh, 'github-merge-queue[bot]', 'Bot');

  function queued(repo: string, number: number): Pull {
    const issue = namedIssue(gh, repo, number);
    if (!isPull(issue) || !issue.pull.queueEntry) throw new Error(`${repo}#${number} is not in a merge queue`);
    return issue;
  }

  return {
    /** Updates the unfinished run of that name, or else starts one. With no status or conclusion it is in progress. */
    reportCheck: (
      repoName: string,
      sha: string,
      { name, app = ACTIONS.slug, workflow = 'CI', event, newSuite, ...progress }: CheckReport,
    ): Promise<CheckView> =>
      gh.exclusively(async () => {
        const repo = namedRepository(gh, repoName);
        const source = {
          app: checkApp(gh, app),
          workflow: app === ACTIONS.slug ? workflow : undefined,
          event,
          newSuite,
        };
        const suite = await suiteFor(gh, repo, sha, source);
        const changes = { ...progress, status: progress.status ?? 'in_progress' };
        const running = suite.runs.findLast(
          (run) => run.name === name && run.leg === progress.leg && run.status !== 'completed',
        );
        if (running) await updateCheckRun(gh, repo, running, changes);
        return viewCheck(running ?? (await createCheckRun(gh, repo, suite, name, changes)));
      }),
    /**
     * Sets a workflow run's own result, which holds until one of its jobs is reported. A run that awaits approval has
     * no job and the conclusion `action_required`, and one that could not start `startup_failure`.
     */
    reportRun: (
      repoName: string,
      sha: string,
      { status = 'queued', conclusion = null, ...which }: RunReport,
    ): Promise<void> =>
      gh.exclusively(async () => {
        const repo = namedRepository(gh, repoName);
        const suite = await suiteFor(gh, repo, sha, { app: checkApp(gh, ACTIONS.slug), workflow: 'CI', ...which });
        await setSuiteResult(gh, repo, suite, { status: conclusion ? 'completed' : status, conclusion });
      }),
    /** Merges a queued pull request by the queue's method, and returns the new tip of its base. */
    mergeQueued: (repo: string, number: number): Promise<string> =>
      gh.exclusively(() => {
        const issue = queued(repo, number);
        return mergeIgnoringRules(gh, issue, queueBot(), { merge_method: queueMethod(issue.repo, issue.pull.base) });
      }),
    /** The reason is `CI_FAILURE` by default. */
    ejectQueued: (repo: string, number: number, reason: DequeueReason = 'CI_FAILURE'): Promise<void> =>
      gh.exclusively(() => leaveQueue(gh, queued(repo, number), queueBot(), reason)),
  };
}
