import { chunk } from 'es-toolkit';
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
const ANNOTATED_AT_ONCE = 10;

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
  const isSkipped = conclusion === 'skipped';
  return { id, name, state, appId: app?.id, actionsSuite, line, says, needsPerson, hasAnnotations, isSkipped };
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
export async function readCommitCi(
  api: RepoApi,
  ref: string,
  withRuns = true,
): Promise<CommitCi | { unreadable: string }> {
  try {
    const runs = withRuns ? await readWorkflowRuns(api, ref) : [];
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

/** The checks of a pull request's head. Any failed job could start a session, so each is asked whether it ran at all. */
export async function readChecks(api: RepoApi, sha: string): Promise<CheckList> {
  const ci = await readCommitCi(api, sha);
  if ('unreadable' in ci) return ci;
  const checks = currentChecks(ci);
  const asked = annotatedFailures(checks).filter(({ actionsSuite }, index) => actionsSuite || index < MAX_ANNOTATED);
  return explain(api, checks, asked);
}

/** The checks of a commit on the base. Only a run that its push started counts, and that needs a workflow file. */
export async function readBaseChecks(api: RepoApi, sha: string, hasWorkflows: boolean): Promise<CheckList> {
  const ci = await readCommitCi(api, sha, hasWorkflows);
  if ('unreadable' in ci) return ci;
  // Such as Dependabot's, whose jobs only their run tells apart.
  if (!hasWorkflows && ci.checks.some(({ actionsSuite }) => actionsSuite)) return readBaseChecks(api, sha, true);
  const checks = currentChecks(startedByPush(ci));
  return explain(api, checks, annotatedFailures(checks).slice(0, MAX_ANNOTATED));
}

function annotatedFailures(checks: CiCheck[]): CiCheck[] {
  return checks.filter(({ state, hasAnnotations }) => state === 'failed' && hasAnnotations).sort((a, b) => a.id - b.id);
}

async function explain(api: RepoApi, checks: CiCheck[], asked: CiCheck[]): Promise<CheckList> {
  const explained = new Map<CiCheck, CiCheck>();
  for (const some of chunk(asked, ANNOTATED_AT_ONCE))
    await Promise.all(some.map(async (check) => explained.set(check, await withAnnotations(api, check))));
  return { checks: checks.map((check) => explained.get(check) ?? check) };
}
