import { z } from 'zod';
import type { CheckList, CheckState, CiCheck } from '../../core/pull/facts.ts';
import { clip } from '../../core/wording/text.ts';
import { readWorkflowRuns } from './actions.ts';
import type { RepoApi } from './client.ts';
import { hasStatus, unlessStatus } from './errors.ts';

const MAX_SAYS = 4000;
const PASSING = ['success', 'neutral', 'skipped'];
const FAILING = ['failure', 'timed_out', 'startup_failure'];

const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  app: z.object({ id: z.number(), slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: z.string().nullable(), summary: z.string().nullable(), text: z.string().nullish() }),
});

const checkRuns = z.object({ check_runs: z.array(checkRun) }).transform(({ check_runs }) => check_runs.map(checkOf));

function checkOf({ id, name, status, conclusion, app, check_suite, output }: z.output<typeof checkRun>): CiCheck {
  const state = status === 'completed' ? stateAfter(conclusion ?? '') : 'running';
  const actionsSuite = app?.slug === 'github-actions' ? check_suite?.id : undefined;
  const text = [output.title, output.summary, output.text].filter(Boolean).join('\n');
  const says = state === 'failed' ? clip(text, MAX_SAYS) : undefined;
  const line = actionsSuite ? `suite ${actionsSuite}` : `app ${app?.id}`;
  return { id, name, state, appId: app?.id, actionsSuite, line, says };
}

function stateAfter(conclusion: string): CheckState {
  if (PASSING.includes(conclusion)) return 'passed';
  return FAILING.includes(conclusion) ? 'failed' : 'cancelled';
}

const status = z.object({ id: z.number(), context: z.string(), state: z.string(), description: z.string().nullable() });

/** The combined status has the newest of each context. Its own `state` is not used: it is `pending` when there are none. */
const statuses = z.object({ statuses: z.array(status) }).transform((combined) =>
  combined.statuses.map(({ id, context, state: said, description }): CiCheck => {
    const state = said === 'success' ? 'passed' : said === 'pending' ? 'running' : 'failed';
    return { id, name: context, state, line: 'status', says: state === 'failed' ? (description ?? '') : undefined };
  }),
);

/** Every check run and commit status of one commit. */
export async function readChecks(api: RepoApi, ref: string): Promise<CheckList> {
  try {
    const [runs, posted] = await Promise.all([
      api.list('/commits/{ref}/check-runs', { ref }, checkRuns),
      api.list('/commits/{ref}/status', { ref }, statuses),
    ]);
    return { checks: [...(await joinWorkflows(api, ref, runs)), ...posted] };
  } catch (error) {
    if (hasStatus(error, 403, 404)) return { unreadable: error.message };
    throw error;
  }
}

/**
 * Jobs of one name in two suites may be two tries of one workflow, or two workflows. Only the first kind replaces the
 * older job, so without permission to read Actions both count.
 */
async function joinWorkflows(api: RepoApi, sha: string, checks: CiCheck[]): Promise<CiCheck[]> {
  const jobs = checks.filter(({ actionsSuite }) => actionsSuite);
  if (new Set(jobs.map(({ name }) => name)).size === jobs.length) return checks;
  const runs = (await unlessStatus([403, 404], readWorkflowRuns(api, sha))) ?? [];
  return checks.map((check) => {
    const run = check.actionsSuite && runs.find(({ check_suite_id }) => check_suite_id === check.actionsSuite);
    return run ? { ...check, line: `workflow ${run.workflow_id} ${run.event}` } : check;
  });
}
