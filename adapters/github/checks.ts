import { z } from 'zod';
import type { CheckList, CheckState, CiCheck } from '../../core/pull/facts.ts';
import {
  type CommitCi,
  currentChecks,
  FAILING_CONCLUSIONS,
  PASSING_CONCLUSIONS,
  startedByPush,
} from '../../core/pull/workflow-runs.ts';
import { clip, oneLine } from '../../core/wording/text.ts';
import { readWorkflowRuns } from './actions.ts';
import { withAnnotations } from './annotations.ts';
import type { RepoApi } from './client.ts';
import { hasStatus } from './errors.ts';

const MAX_SAYS = 4000;
/** Each costs a request at every reading. */
const MAX_ANNOTATED = 20;

const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: z.string().nullable(),
  app: z.object({ id: z.number(), slug: z.string().optional() }).nullable(),
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({
    title: z.string().nullable(),
    summary: z.string().nullable(),
    text: z.string().nullish(),
    annotations_count: z.number().default(0),
  }),
});

const checkRuns = z.object({ check_runs: z.array(checkRun) }).transform(({ check_runs }) => check_runs.map(checkOf));

function checkOf({ id, name, status, conclusion, app, check_suite, output }: z.output<typeof checkRun>): CiCheck {
  const state = status === 'completed' ? stateAfter(conclusion ?? '') : 'running';
  const actionsSuite = app?.slug === 'github-actions' ? check_suite?.id : undefined;
  const text = [output.title, output.summary, output.text].filter(Boolean).join('\n');
  const says = state === 'failed' ? clip(text, MAX_SAYS) : undefined;
  const line = actionsSuite ? `suite ${actionsSuite}` : `app ${app?.id}`;
  const asks = `${oneLine(name, 60)} asks for an action, which its page on GitHub describes. ${oneLine(text, 300)}`;
  const needsPerson = conclusion === 'action_required' ? asks.trim() : undefined;
  const hasAnnotations = output.annotations_count > 0;
  return { id, name, state, appId: app?.id, actionsSuite, line, says, needsPerson, hasAnnotations };
}

function stateAfter(conclusion: string): CheckState {
  if (PASSING_CONCLUSIONS.includes(conclusion)) return 'passed';
  return FAILING_CONCLUSIONS.includes(conclusion) ? 'failed' : 'cancelled';
}

const status = z.object({ id: z.number(), context: z.string(), state: z.string(), description: z.string().nullable() });

/** The combined status has the newest of each context. Its own `state` is not used: it is `pending` when there are none. */
const statuses = z.object({ statuses: z.array(status) }).transform((combined) =>
  combined.statuses.map(({ id, context, state: said, description }): CiCheck => {
    const state = said === 'success' ? 'passed' : said === 'pending' ? 'running' : 'failed';
    return { id, name: context, state, line: 'status', says: state === 'failed' ? (description ?? '') : undefined };
  }),
);

/** The runs are read first, so that none is seen to have ended without its jobs. */
export async function readCommitCi(api: RepoApi, ref: string): Promise<CommitCi | { unreadable: string }> {
  try {
    const runs = await readWorkflowRuns(api, ref);
    const lists = await Promise.all([
      api.list('/commits/{ref}/check-runs', { ref }, checkRuns),
      api.list('/commits/{ref}/status', { ref }, statuses),
    ]);
    return { runs, checks: lists.flat() };
  } catch (error) {
    if (hasStatus(error, 403, 404)) return { unreadable: error.message };
    throw error;
  }
}

/** The checks of a pull request's head. */
export async function readChecks(api: RepoApi, sha: string): Promise<CheckList> {
  const ci = await readCommitCi(api, sha);
  return 'unreadable' in ci ? ci : explainFailures(api, currentChecks(ci));
}

/** The checks of a commit on the base. */
export async function readBaseChecks(api: RepoApi, sha: string): Promise<CheckList> {
  const ci = await readCommitCi(api, sha);
  return 'unreadable' in ci ? ci : explainFailures(api, currentChecks(startedByPush(ci)));
}

async function explainFailures(api: RepoApi, checks: CiCheck[]): Promise<CheckList> {
  const failed = checks.filter(({ state, hasAnnotations }) => state === 'failed' && hasAnnotations);
  const asked = failed.toSorted((a, b) => a.id - b.id).slice(0, MAX_ANNOTATED);
  return {
    checks: await Promise.all(checks.map((check) => (asked.includes(check) ? withAnnotations(api, check) : check))),
  };
}
