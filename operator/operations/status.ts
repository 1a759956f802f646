import { countBy } from 'es-toolkit';
import { z } from 'zod';
import { statusSchema } from '../../adapters/store/journal-schema.ts';
import { readJournal } from '../../adapters/store/journals.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { costOf, tokensSpent } from '../../core/issue/spend.ts';
import { recordedStatus } from '../../core/journal.ts';
import { firstStatus, type IssueStatus, PHASES } from '../../core/messages.ts';
import { issueId, issueName, parseIssueId, sameName } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { positionsQuery } from '../../workflows/messages.ts';
import { askScheduler } from './ask-scheduler.ts';
import { countField, issueField, repoField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { byUrgency } from './issue-statuses.ts';
import { type Context, operation } from './operation.ts';
import { outageView, repoOutages } from './outages.ts';

export const issueView = statusSchema.extend({
  costUsd: z.number().nullable().describe('in US dollars; null when a model had no price'),
  cost: z.number().nullable().describe('the same as costUsd'),
  place: z.number().nullable().describe('in the queue, while it waits and a worker runs'),
  receipt: z.looseObject({}).optional().describe('what was merged, and on what evidence; not in lists'),
});
export type IssueView = z.output<typeof issueView>;

const input = z.strictObject({
  issue: issueField.optional(),
  repo: repoField.optional().describe('only this repository'),
  phase: z.enum(PHASES).optional().describe('only this phase'),
  limit: countField(500).default(100).describe('the most Issues on a page'),
  cursor: z
    .string()
    .regex(/^\d{1,9}$/, 'expected the "next" of the page before')
    .optional()
    .describe('the "next" of the page before'),
});

const output = z.object({
  issues: z.array(issueView),
  counts: z.partialRecord(z.enum(PHASES), z.number()).describe('by phase, over all pages'),
  next: z.string().nullable(),
  outages: z.array(outageView).optional().describe('the repositories that are out of reach, while there are any'),
});
export type StatusPage = z.output<typeof output>;

export const status = operation({
  name: 'status',
  summary: 'show the phase, reason, pull request and spend of one Issue, or list them with what needs a person first',
  scope: 'read',
  input,
  output,
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, query) {
    const page = await currentPage(context, query);
    const wanted = query.issue ? page.issues[0]?.issue.split('#')[0] : query.repo;
    const outages = await repoOutages(context, (repo) => !wanted || sameName(repo, wanted));
    return { ...page, ...(outages.length > 0 && { outages }) };
  },
});

async function currentPage(context: Context, query: z.output<typeof input>): Promise<StatusPage> {
  if (query.issue) return pageOfOne(await viewOf(context, await findRecord(context, query.issue)));
  const page = pageOf(await context.statuses.all(), query);
  return { ...page, issues: await upToDate(context, page.issues) };
}

export async function viewOf(context: Context, record: IssueRecord): Promise<IssueView> {
  const known = (await context.statuses.find(issueId(record))) ?? (await statusInStore(context, record));
  const [view = toView(known)] = await upToDate(context, [toView(known)]);
  return view;
}

/** The answer from the store alone, for when Control is not running. */
export async function statusAsRecorded(
  context: Pick<Context, 'store' | 'records' | 'served'>,
  query: z.output<typeof input>,
): Promise<StatusPage> {
  if (query.issue) return pageOfOne(toView(await statusInStore(context, await findRecord(context, query.issue))));
  const all: IssueStatus[] = [];
  for (const { key } of await context.store.list(keys.journals)) {
    const issue = parseIssueId(key.slice(keys.journals.length + 1));
    const known = issue && recordedStatus(await readJournal(context.store, issue));
    if (known?.agent) all.push(known);
  }
  return pageOf(all.sort(byUrgency), query);
}

async function statusInStore({ store }: Pick<Context, 'store'>, record: IssueRecord): Promise<IssueStatus> {
  return recordedStatus(await readJournal(store, record)) ?? firstStatus(issueName(record), issueId(record));
}

function toView({ receipt, ...known }: IssueStatus): IssueView {
  return { ...known, costUsd: known.cost, place: null, ...(receipt && { receipt: { ...receipt } }) };
}

function pageOfOne(view: IssueView): StatusPage {
  return { issues: [view], counts: { [view.phase]: 1 }, next: null };
}

function pageOf(all: IssueStatus[], { repo, phase, limit, cursor = '0' }: z.output<typeof input>): StatusPage {
  const matching = all.filter(
    (each) => (!repo || sameName(each.issue.split('#')[0] ?? '', repo)) && (!phase || each.phase === phase),
  );
  const end = Number(cursor) + limit;
  return {
    issues: matching
      .slice(Number(cursor), end)
      .map((each) => toView({ ...each, receipt: undefined, evidence: undefined, nodes: undefined })),
    counts: countBy(matching, (each) => each.phase),
    next: end < matching.length ? String(end) : null,
  };
}

/** A memo has neither the queue's order nor what a running session has spent in the last minutes. */
async function upToDate(context: Context, views: IssueView[]): Promise<IssueView[]> {
  const queued = views.filter(({ phase, agent }) => phase === 'queued' && agent).map(({ workflowId }) => workflowId);
  const positions = queued.length > 0 ? await askScheduler(context, positionsQuery, queued) : [];
  return Promise.all(
    views.map(async (view) => {
      const waiting = positions?.find(({ workflowId }) => workflowId === view.workflowId);
      if (waiting) return { ...view, place: waiting.place, reason: waiting.reason };
      const issue = view.phase === 'working' ? parseIssueId(view.workflowId) : undefined;
      const record = issue && (await context.records.find(issue));
      if (!record) return view;
      const cost = costOf(record);
      return { ...view, tokens: tokensSpent(record), sessions: record.spend.length, cost, costUsd: cost };
    }),
  );
}
