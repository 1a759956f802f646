import type { Reply } from '../http/route.ts';
import {
  currentRuns,
  currentStatuses,
  findCheckRun,
  isWorkflow,
  latestRuns,
  suiteResult,
  suitesOn,
} from '../model/check-results.ts';
import type { CheckRun, SuiteResult, WorkflowSuite } from '../model/check-types.ts';
import type { CommitStatus } from '../model/types.ts';
import { checkRunUrl } from '../render/check.ts';
import { webUrl } from '../render/repository.ts';
import { type Content, html, joined, type Markup } from './html.ts';
import { page } from './layout.ts';
import { markdown } from './markdown.ts';
import { badge, box, commitLink, type Place, rows, section } from './parts.ts';

function result({ status, conclusion }: SuiteResult): Markup {
  return badge(conclusion ?? status);
}

function row(state: Markup, name: string, url: string | false, remark: Content): Markup {
  const named = html`<bdi>${name}</bdi>`;
  return html`${state} ${url ? html`<a href="${url}">${named}</a>` : named} <bdi class="muted">${remark}</bdi>`;
}

function runRow({ gh, repo }: Place, run: CheckRun): Markup {
  const source = run.suite.workflow?.name ?? run.suite.app.slug;
  return row(result(run), run.name, checkRunUrl(gh, repo, run), joined([source, run.output.title], ' · '));
}

function statusRow({ state, context, description, targetUrl }: CommitStatus): Markup {
  // The API takes any URL, `javascript:` too.
  return row(badge(state), context, targetUrl !== null && /^https?:\/\//i.test(targetUrl) && targetUrl, description);
}

function workflowUrl({ gh, repo }: Place, { workflow }: WorkflowSuite): string {
  return `${webUrl(gh, repo)}/actions/runs/${workflow.runId}`;
}

export function checksSection(place: Place, sha: string): Markup {
  const { repo } = place;
  const withoutJobs = suitesOn(repo, sha)
    .filter(isWorkflow)
    .filter(({ runs }) => runs.length === 0);
  const all = [
    ...currentStatuses(repo, sha).map(statusRow),
    ...currentRuns(repo, sha)
      .reverse()
      .map((run) => runRow(place, run)),
    ...withoutJobs.map((suite) => row(result(suiteResult(suite)), suite.workflow.name, workflowUrl(place, suite), '')),
  ];
  return section('checks', 'Checks', rows(all));
}

export function workflowPage(place: Place, runId: number): Reply | undefined {
  const suite = place.repo.suites.filter(isWorkflow).find(({ workflow }) => workflow.runId === runId);
  if (!suite) return undefined;
  const { name, runNumber, event } = suite.workflow;
  return page(
    { title: `${name}, run ${runNumber}`, repo: place.repo },
    html`<p>${result(suiteResult(suite))} on ${commitLink(place, suite.sha)}, started by <code>${event}</code></p>`,
    section('jobs', 'Jobs', rows(latestRuns(suite).map((run) => runRow(place, run)))),
  );
}

export async function checkRunPage(place: Place, id: number): Promise<Reply | undefined> {
  const run = findCheckRun(place.repo, id);
  if (!run) return undefined;
  const { name, suite, output, annotations, log } = run;
  const source = isWorkflow(suite)
    ? html`<a href="${workflowUrl(place, suite)}">${suite.workflow.name}</a>`
    : html`<a href="/apps/${suite.app.slug}">${suite.app.slug}</a>`;
  const report = [output.summary, output.text].filter(Boolean).join('\n\n');
  const remarks = annotations.map(
    ({ path = '.github', line = 1, message }) =>
      html`<code>${path}:${line}</code> <span class="plain">${message}</span>`,
  );
  return page(
    { title: name, repo: place.repo },
    html`<p>${result(run)} on ${commitLink(place, suite.sha)}, from ${source}</p>`,
    (output.title || report) && box(output.title ?? 'Output', report && (await markdown(place, report, 'output'))),
    remarks.length > 0 && section('annotations', 'Annotations', rows(remarks)),
    log && section('log', 'Log', html`<pre>${log}</pre>`),
  );
}
