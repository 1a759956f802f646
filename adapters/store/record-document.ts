import { z } from 'zod';
import type { Config } from '../../config/control-schema.ts';
import type { IssueKey } from '../../core/names.ts';
import { replaceLostRecord, restoreFromCopy } from '../../core/record/damage.ts';
import { type IssueRecord, RECORD_FORMAT } from '../../core/record/record.ts';
import { keys } from '../../core/store-keys.ts';
import type { Document } from './documents.ts';
import { readJournal } from './journals.ts';
import type { Store } from './store.ts';

const list = z.array(z.unknown());
const shape = z.object({
  ...{ format: z.literal(RECORD_FORMAT), repoId: z.int(), number: z.int(), repo: z.string(), fence: z.int() },
  ...{ lastSession: z.int(), orders: list, earlierPulls: list, receipts: list, shown: z.object({}) },
  approvals: z.array(z.object({ eventId: z.number(), trusted: z.boolean() })),
  spend: z.array(z.object({ attempts: z.record(z.string(), z.object({ tokens: z.number() })) })),
  run: z.object({ approval: z.number(), agent: z.string() }).optional(),
  work: z.object({ round: z.int(), branch: z.string(), messages: list, allowedPaths: list }).optional(),
});
const recordSchema = z.custom<IssueRecord>((value) => z.validate(shape, value));

export function recordDocument({ repoId, number }: IssueKey): Document<IssueRecord> {
  const issue = { repoId, number };
  return {
    key: keys.record(issue),
    schema: recordSchema,
    format: RECORD_FORMAT,
    fromCopy: restoreFromCopy,
    replacement: (store, config) => lostRecord(store, config, issue),
  };
}

/** The journal has the spend as of the last decision. A session may have gone on since, as far as the budget. */
async function lostRecord(store: Store, config: Config, issue: IssueKey): Promise<IssueRecord> {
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
