import type { Config } from '../../config/control-schema.ts';
import { apply } from '../../core/apply.ts';
import type { DamageEvent } from '../../core/issue/events.ts';
import { type IssueRecord, newRecord, RECORD_FORMAT } from '../../core/issue/record.ts';
import { COORDINATOR } from '../../core/issue/role.ts';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import type { Document } from './documents.ts';
import { readJournal } from './journals.ts';
import { migrateRecord } from './record-migration.ts';
import { recordSchema } from './record-schema.ts';
import type { Store } from './store.ts';

export function recordDocument({ repoId, number }: IssueKey): Document<IssueRecord> {
  const issue = { repoId, number };
  return {
    key: keys.record(issue),
    schema: recordSchema,
    format: RECORD_FORMAT,
    migrate: migrateRecord,
    fromCopy: (copy, config) => repaired(copy, { type: 'restored-from-copy' }, config),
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
    ...{ session: index + 1, role: COORDINATOR, agent, model: config.agents[agent]?.model },
    attempts: { 0: { ...(index === 0 ? spent : { tokens: 0, usd: 0 }), ms: 0 } },
  }));
  const repo = status?.issue.split('#')[0] ?? (await store.read(keys.repository(issue.repoId))) ?? '';
  return repaired(newRecord({ ...issue, repo }), { type: 'record-lost', spend }, config);
}

function repaired(record: IssueRecord, event: DamageEvent, config: Config): IssueRecord {
  const after = apply(record, event, config, Date.now());
  return 'stale' in after ? record : after;
}
