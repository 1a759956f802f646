import { countBy, omit } from 'es-toolkit';
import { z } from 'zod';
import { statusSchema } from '../../adapters/store/journal-schema.ts';
import { readJournal } from '../../adapters/store/journals.ts';
import { readRepoOutages } from '../../adapters/store/repo-outages.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { costOf, tokensSpent } from '../../core/issue/spend.ts';
import { recordedStatus } from '../../core/journal.ts';
import { firstStatus, type IssueStatus, PHASES, waitsForPerson } from '../../core/messages.ts';
import { issueId, issueName, parseIssueId, sameName } from '../../core/names.ts';
import type { RepoOutage } from '../../core/repo-outage.ts';
import { positionsQuery } from '../../workflows/messages.ts';
import { askScheduler } from './ask-scheduler.ts';
import { countField, issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { filterFields, matching, repoOf } from './issue-filter.ts';
import { byUrgency, indexJournals, type Listed } from './issue-statuses.ts';
import { type Context, operation } from './operation.ts';
import { outageView, repoOutages } from './outages.ts';

export const issueView = statusSchema.extend({
  costUsd: z.number().nullable().describe('in US dollars; null when a model had no price'),
  cost: z.number().nullable().describe('the same as costUsd'),
  place: z.number().nullable().describe('in the queue, while it waits and a worker runs'),
  waitsForPerson: z.boolean(),
  receipt: z.looseObject({}).optional().describe('what was merged, and on what evidence; not in lists'),
});
export type IssueView = z.output<typeof issueView>;

const input = z.strictObject({
  issue: issueField.optional(),
  ...filterFields,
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
  inbox: z.number().describe('how many of them wait for a person'),
  next: z.string().nullable(),
  outages: z.array(outageView).optional().describe('the repositories that are out of reach, while there are any'),
});
export type StatusPage = z.output<typeof output>;

export const status = operation({
  name: 'status',
  summary:
    'show the phase, reason, pull request and spend of one Issue, or list them with what waits for a person first',
  scope: 'read',
  input,
  output,
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, query) {
    const page = await currentPage(context, query);
    const wanted = query.issue ? page.issues.map(repoOf)[0] : query.repo;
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
  const all = [...(await indexJournals(context.store).read()).values()].map(({ status }) => status);
  return pageOf(all.sort(byUrgency), query);
}

async function statusInStore({ store }: Pick<Context, 'store'>, record: IssueRecord): Promise<IssueStatus> {
  return recordedStatus(await readJournal(store, record)) ?? firstStatus(issueName(record), issueId(record));
}

function toView({ receipt, ...known }: IssueStatus): IssueView {
  return {
    ...known,
    costUsd: known.cost,
    place: null,
    waitsForPerson: waitsForPerson(known),
    ...(receipt && { receipt: { ...receipt } }),
  };
}

function pageOfOne(view: IssueView): StatusPage {
  return { issues: [view], counts: { [view.phase]: 1 }, inbox: Number(view.waitsForPerson), next: null };
}

function pageOf(all: Listed[], { limit, cursor = '0', ...filter }: z.output<typeof input>): StatusPage {
  const found = all.filter(matching(filter));
  const end = Number(cursor) + limit;
  return {
    issues: found.slice(Number(cursor), end).map((each) => toView(omit(each, ['past']))),
    counts: countBy(found, (each) => each.phase),
    inbox: found.filter(waitsForPerson).length,
    next: end < found.length ? String(end) : null,
  };
}

/** A memo has neither the queue's order, nor what a running session has spent in the last minutes, nor an outage. */
async function upToDate(context: Context, views: IssueView[]): Promise<IssueView[]> {
  const queued = views.filter(({ phase, agent }) => phase === 'queued' && agent).map(({ workflowId }) => workflowId);
  const [positions, outages] = await Promise.all([
    queued.length > 0 ? askScheduler(context, positionsQuery, queued) : [],
    readRepoOutages(context.store, context.config.repos),
  ]);
  return Promise.all(
    views.map(async (view) => {
      const waiting = positions?.find(({ workflowId }) => workflowId === view.workflowId);
      const current = waiting
        ? { ...view, place: waiting.place, reason: waiting.reason }
        : await withSpend(context, view);
      return withOutage(current, outages);
    }),
  );
}

async function withSpend({ records }: Context, view: IssueView): Promise<IssueView> {
  const issue = view.phase === 'working' ? parseIssueId(view.workflowId) : undefined;
  const record = issue && (await records.find(issue));
  if (!record) return view;
  const cost = costOf(record);
  return { ...view, tokens: tokensSpent(record), sessions: record.spend.length, cost, costUsd: cost };
}

/** An Issue that only waits has no step that would meet the outage. */
function withOutage(view: IssueView, outages: RepoOutage[]): IssueView {
  const outage = outages.find(({ repo }) => sameName(repo, repoOf(view)));
  if (!outage || view.phase === 'done' || view.reason.includes(outage.reason)) return view;
  return { ...view, reason: `${view.reason} GitHub cannot be reached, so this may be out of date. ${outage.reason}` };
}
