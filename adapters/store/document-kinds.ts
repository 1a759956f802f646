// How each kind of document is told from a damaged one, and what takes a damaged one's place.
import { z } from 'zod';
import type { Config } from '../../config/control-schema.ts';
import { parseIssueId } from '../../core/names.ts';
import { replaceLostRecord, restoreFromCopy } from '../../core/record/damage.ts';
import { type IssueRecord, RECORD_FORMAT } from '../../core/record/record.ts';
import { newThread } from '../../core/source-thread.ts';
import { keys } from '../../core/store-keys.ts';
import { readJournal } from './journals.ts';
import type { Store } from './store.ts';

export interface Loss {
  store: Store;
  config: Config;
  /** The last part of its key. */
  name: string;
}

export interface DocumentKind {
  shape: z.ZodType;
  /** For one that cannot be worked out again. It is given the copy, and returns what to store. */
  fromCopy?(copy: never): unknown;
  /** What stands in for it when there is no copy. It errs towards doing less. */
  replacement(loss: Loss): unknown;
}

const MERGE_PAUSE_MS = 60_000;

const list = z.array(z.unknown());
const mapping = z.looseObject({});
const outage = z.object({ repo: z.string(), reason: z.string(), nextTryAt: z.number() });
const asItIs = (copy: unknown): unknown => copy;
const leased = (value: z.ZodRawShape): z.ZodType => z.object({ value: z.object(value) });

const record = z.union([
  z.object({ format: z.int().gt(RECORD_FORMAT) }),
  z.object({
    ...{ format: z.literal(RECORD_FORMAT), repoId: z.int(), number: z.int(), repo: z.string(), fence: z.int() },
    ...{ lastSession: z.int(), orders: list, earlierPulls: list, receipts: list, shown: mapping },
    approvals: z.array(z.object({ eventId: z.number(), trusted: z.boolean() })),
    spend: z.array(z.object({ attempts: z.record(z.string(), z.object({ tokens: z.number() })) })),
    run: z.object({ approval: z.number(), agent: z.string() }).optional(),
    work: z.object({ round: z.int(), branch: z.string(), messages: list, allowedPaths: list }).optional(),
  }),
]);

const KINDS: Record<string, DocumentKind> = {
  records: { shape: record, fromCopy: restoreFromCopy, replacement: lostRecord },
  journals: { shape: z.object({ timeline: list }), replacement: () => ({ timeline: [] }) },
  announced: { shape: z.object({ outbox: list }), fromCopy: asItIs, replacement: () => ({ outbox: [] }) },
  days: {
    shape: z.object({ tokens: z.number() }),
    fromCopy: asItIs,
    replacement: ({ config: { budget } }) => ({ tokens: budget.tokens_per_day ?? 0, cost: budget.usd_per_day }),
  },
  pauses: {
    shape: z.object({ paused: z.boolean(), pausedRepos: list }),
    fromCopy: asItIs,
    replacement: () => ({ paused: true, pausedRepos: [] }),
  },
  submissions: {
    shape: leased({ digest: z.string(), tries: z.int() }),
    fromCopy: asItIs,
    // As if it had been tried, so that the Issue is looked for before one is opened.
    replacement: () => ({ value: { digest: '', firstAt: 0, tries: 1 } }),
  },
  sources: { shape: leased({ events: list }), fromCopy: asItIs, replacement: () => ({ value: newThread() }) },
  watched: {
    shape: z.record(z.string(), z.object({ commits: list })),
    // The next sweep then wakes every Issue, and each says again what it waits on.
    replacement: ({ store, name }) => store.remove(keys.sweep(Number(name))).then(() => ({})),
  },
  'repo-outages': {
    shape: z.record(z.string(), z.object({ expiresAt: z.number(), outages: z.array(outage) })),
    replacement: () => ({}),
  },
  'repo-refusals': { shape: z.record(z.string(), outage), replacement: () => ({}) },
  'merge-turns': {
    shape: z.object({ holder: z.string(), until: z.number() }),
    replacement: () => ({ holder: '', until: Date.now() + MERGE_PAUSE_MS }),
  },
};

/** Figures and notes, which are soon written again. */
const OTHER: DocumentKind = { shape: mapping, replacement: () => ({}) };

export function kindOf(key: string): DocumentKind {
  return KINDS[key.split('/')[0] ?? ''] ?? OTHER;
}

/** The journal has the spend as of the last decision. A session may have gone on since, as far as the budget. */
async function lostRecord({ store, config, name }: Loss): Promise<IssueRecord> {
  const issue = parseIssueId(name);
  if (!issue) throw new Error(`records/${name} is not one of Control's.`);
  const { step, status } = (await readJournal(store, issue)).decision ?? {};
  const isExact = status !== undefined && step !== 'session' && step !== 'graph';
  const budgets = [config.budget, ...Object.values(config.profiles).map(({ budget }) => budget)];
  const most = Math.max(status?.cost ?? 0, ...budgets.map(({ usd_per_issue = 0 }) => usd_per_issue));
  // Tokens with no dollars are priced on the high side when the Issue is next read.
  const spent = { tokens: status?.tokens ?? 0, usd: isExact ? (status.cost ?? undefined) : most };
  const agent = status?.agent ?? config.default_agent;
  const spend = Array.from({ length: Math.max(1, status?.sessions ?? 0) }, (_, index) => ({
    ...{ session: index + 1, agent, model: config.agents[agent]?.model },
    attempts: { 0: { ...(index === 0 ? spent : { tokens: 0, usd: 0 }), ms: 0 } },
  }));
  const repo = status?.issue.split('#')[0] ?? (await store.read(keys.repository(issue.repoId))) ?? '';
  return replaceLostRecord({ ...issue, repo }, spend);
}
