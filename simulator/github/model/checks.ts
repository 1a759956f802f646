import { renderCheckRun, renderCheckSuite } from '../render/check.ts';
import { isWorkflow, latestRuns, passes, suiteResult, suitesOn } from './check-results.ts';
import type {
  CheckApp,
  CheckRun,
  CheckSuite,
  Conclusion,
  SuiteResult,
  WorkflowRun,
  WorkflowSuite,
} from './check-types.ts';
import { HttpError } from './errors.ts';
import { emit } from './events.ts';
import { ensureAccount } from './setup.ts';
import { branchesOf, fullName, type GitHub, now, pullsOf, recordWrite } from './state.ts';
import type { Account, Repository } from './types.ts';

export const ACTIONS = { id: 15368, slug: 'github-actions' } as const;

/** A conclusion implies the status `completed`. */
export type CheckChanges = Partial<
  Pick<CheckRun, 'name' | 'leg' | 'status' | 'output' | 'annotations' | 'log'> & { conclusion: Conclusion }
>;

export function checkApp(gh: GitHub, slug: string): CheckApp {
  const bot = ensureAccount(gh, `${slug}[bot]`, 'Bot');
  const installed = gh.apps.find((app) => app.bot === bot);
  return { id: installed?.id ?? (slug === ACTIONS.slug ? ACTIONS.id : bot.id), slug, bot };
}

function newWorkflowRun(gh: GitHub, repo: Repository, sha: string, name: string, event?: string): WorkflowRun {
  const earlier = repo.suites.filter(isWorkflow).filter(({ workflow }) => workflow.name === name);
  const proposed = pullsOf(repo).some(({ state, pull }) => state === 'open' && pull.headSha === sha);
  return {
    ...{ name, runId: gh.nextId(), runNumber: earlier.length + 1 },
    workflowId: earlier[0]?.workflow.workflowId ?? gh.nextId(),
    event: event ?? (proposed ? 'pull_request' : 'push'),
  };
}

/** An App has one suite a commit, and Actions one for each run of a workflow. A new suite is kept once it has a run. */
export async function suiteFor(
  gh: GitHub,
  repo: Repository,
  sha: string,
  { app, workflow, event, newSuite }: { app: CheckApp; workflow?: string; event?: string; newSuite?: boolean },
): Promise<CheckSuite> {
  const known = suitesOn(repo, sha).findLast(
    (suite) =>
      suite.app.id === app.id && suite.workflow?.name === workflow && (!event || suite.workflow?.event === event),
  );
  if (known && !newSuite) return known;
  if (!known && (await repo.git.resolve(sha)) !== sha) throw new HttpError(422, `No commit found for SHA: ${sha}`);
  return {
    ...{ id: gh.nextId(), app, sha, runs: [], attempt: 1, createdAt: now(), updatedAt: now() },
    branch: branchesOf(repo).find((branch) => branch.sha === sha)?.name ?? null,
    workflow: workflow === undefined ? undefined : newWorkflowRun(gh, repo, sha, workflow, event),
  };
}

function applyChanges(run: CheckRun, changes: CheckChanges): void {
  const status = changes.conclusion ? 'completed' : (changes.status ?? run.status);
  const conclusion = status === 'completed' ? (changes.conclusion ?? run.conclusion) : null;
  if (status === 'completed' && !conclusion) throw new HttpError(422, 'A completed check run needs a conclusion');
  const { name = run.name, output = run.output, annotations = run.annotations, log = run.log } = changes;
  Object.assign(run, { name, status, conclusion, output, annotations, log });
  run.suite.result = undefined;
  run.completedAt = conclusion ? (run.completedAt ?? now()) : undefined;
  run.suite.updatedAt = now();
}

async function report(gh: GitHub, repo: Repository, run: CheckRun, change: 'created' | 'updated'): Promise<void> {
  const { id, name, suite, status, conclusion } = run;
  const { bot } = suite.app;
  recordWrite(gh, repo, bot, { kind: `check.${change}`, id, name, sha: suite.sha, text: conclusion ?? status });
  // GitHub often leaves the pull requests out, so a receiver has to go by the SHA.
  const check_run = { ...renderCheckRun(gh, repo, run), pull_requests: [] };
  if (change === 'created') emit(gh, repo, bot, 'check_run', { action: 'created', check_run });
  if (status !== 'completed') return;
  emit(gh, repo, bot, 'check_run', { action: 'completed', check_run });
  await reportSuite(gh, repo, suite);
}

async function reportSuite(gh: GitHub, repo: Repository, suite: CheckSuite): Promise<void> {
  if (suiteResult(suite).status !== 'completed') return;
  const check_suite = { ...(await renderCheckSuite(gh, repo, suite)), pull_requests: [] };
  emit(gh, repo, suite.app.bot, 'check_suite', { action: 'completed', check_suite });
}

export async function setSuiteResult(
  gh: GitHub,
  repo: Repository,
  suite: CheckSuite,
  result: SuiteResult,
): Promise<void> {
  Object.assign(suite, { result, updatedAt: now() });
  if (!repo.suites.includes(suite)) repo.suites.push(suite);
  await reportSuite(gh, repo, suite);
}

export async function createCheckRun(
  gh: GitHub,
  repo: Repository,
  suite: CheckSuite,
  name: string,
  changes: CheckChanges,
): Promise<CheckRun> {
  const run: CheckRun = {
    ...{ id: gh.nextId(), suite, name, leg: changes.leg, attempt: suite.attempt, startedAt: now() },
    ...{ status: 'queued', conclusion: null, output: {}, annotations: [], log: '' },
  };
  applyChanges(run, changes);
  const repeated = suite.runs.some(
    (other) => other.name === name && other.leg === run.leg && other.attempt === suite.attempt,
  );
  if (repeated && suite.workflow) run.attempt = ++suite.attempt;
  if (!repo.suites.includes(suite)) repo.suites.push(suite);
  suite.runs.push(run);
  await report(gh, repo, run, 'created');
  return run;
}

export async function updateCheckRun(
  gh: GitHub,
  repo: Repository,
  run: CheckRun,
  changes: CheckChanges,
): Promise<void> {
  applyChanges(run, changes);
  await report(gh, repo, run, 'updated');
}

export async function rerunJobs(
  gh: GitHub,
  repo: Repository,
  actor: Account,
  suite: WorkflowSuite,
  which: 'failed' | 'all',
): Promise<void> {
  if (repo.rerunsForbidden) throw new HttpError(403, `Must have admin rights to re-run jobs in ${fullName(repo)}.`);
  const { status, conclusion } = suiteResult(suite);
  if (status !== 'completed') throw new HttpError(403, 'This workflow is already running');
  const again = latestRuns(suite).filter((run) => which === 'all' || !passes(run));
  const jobs = again.map(({ name }) => name);
  if (conclusion === 'startup_failure' || (which === 'failed' && jobs.length === 0))
    throw new HttpError(403, 'This workflow run cannot be retried');
  suite.attempt += 1;
  await setSuiteResult(gh, repo, suite, { status: 'queued', conclusion: null });
  for (const { name, leg } of again) await createCheckRun(gh, repo, suite, name, { leg });
  const { runId, name } = suite.workflow;
  recordWrite(gh, repo, actor, { kind: 'workflow.rerun', id: runId, name, sha: suite.sha, jobs });
}
