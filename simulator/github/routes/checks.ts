import { z } from 'zod';
import { page, pageQuery } from '../http/paging.ts';
import { type RepoCall, type Route, repoRoute } from '../http/route.ts';
import { findCheckRun, latestRuns, suitesOn } from '../model/check-results.ts';
import { CHECK_STATUSES, type CheckApp, type CheckRun, CONCLUSIONS } from '../model/check-types.ts';
import { type CheckChanges, checkApp, createCheckRun, suiteFor, updateCheckRun } from '../model/checks.ts';
import { found, HttpError } from '../model/errors.ts';
import { renderCheckRun } from '../render/check.ts';
import { bodyText } from './fields.ts';

const progress = z
  .strictObject({
    name: z.string().min(1),
    status: z.enum(CHECK_STATUSES),
    conclusion: z.enum(CONCLUSIONS),
    details_url: z.url(),
    external_id: z.string(),
    output: z.strictObject({ title: z.string(), summary: bodyText, text: bodyText.optional() }),
  })
  .partial();

const creation = progress.required({ name: true }).extend({ head_sha: z.string() });

const filters = pageQuery.extend({
  filter: z.enum(['latest', 'all']).default('latest'),
  check_name: z.string().optional(),
  status: z.enum(CHECK_STATUSES).optional(),
  app_id: z.coerce.number().optional(),
});

function changesIn({ status, conclusion, output, details_url, external_id }: z.infer<typeof progress>): CheckChanges {
  return { status, conclusion, output, detailsUrl: details_url, externalId: external_id };
}

/** Any bot counts as an App, so that a script can play CI without signing a JSON Web Token. */
function callingApp({ gh, actor }: RepoCall): CheckApp {
  if (!actor.login.endsWith('[bot]')) throw new HttpError(403, 'You must authenticate via a GitHub App.');
  return checkApp(gh, actor.login.slice(0, -'[bot]'.length));
}

function checkRunOf({ repo, params }: RepoCall): CheckRun {
  return found(findCheckRun(repo, Number(params.check_run_id)));
}

export const checkRoutes: Route[] = [
  repoRoute('POST /repos/{owner}/{repo}/check-runs', { needs: 'write', body: creation }, async (call) => {
    const { gh, repo, body } = call;
    const suite = await suiteFor(gh, repo, body.head_sha, { app: callingApp(call) });
    const run = await createCheckRun(gh, repo, suite, body.name, changesIn(body));
    return { status: 201, json: renderCheckRun(gh, repo, run) };
  }),

  repoRoute('GET /repos/{owner}/{repo}/check-runs/{check_run_id}', {}, (call) => ({
    json: renderCheckRun(call.gh, call.repo, checkRunOf(call)),
  })),

  repoRoute(
    'PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}',
    { needs: 'write', body: progress },
    async (call) => {
      const { gh, repo, body } = call;
      const run = checkRunOf(call);
      if (callingApp(call).id !== run.suite.app.id) throw new HttpError(403, 'The check run belongs to another App.');
      await updateCheckRun(gh, repo, run, { ...changesIn(body), name: body.name });
      return { json: renderCheckRun(gh, repo, run) };
    },
  ),

  repoRoute('GET /repos/{owner}/{repo}/commits/{ref}/check-runs', { query: filters }, async (call) => {
    const { gh, repo, params } = call;
    const { filter, check_name, status, app_id } = call.query;
    const sha = await repo.git.resolve(params.ref ?? '');
    if (!sha) throw new HttpError(422, `No commit found for SHA: ${params.ref}`);
    const runs = suitesOn(repo, sha)
      .filter(({ app }) => app.id === (app_id ?? app.id))
      .flatMap((suite) => (filter === 'all' ? suite.runs : latestRuns(suite)))
      .filter((run) => run.name === (check_name ?? run.name) && run.status === (status ?? run.status))
      .sort((a, b) => b.id - a.id);
    const { json, headers } = page(call, runs, (run) => renderCheckRun(gh, repo, run));
    return { headers, json: { total_count: runs.length, check_runs: json } };
  }),
];
