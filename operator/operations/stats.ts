import { z } from 'zod';
import { DAY_MS } from '../../adapters/store/days.ts';
import { FolderIndex } from '../../adapters/store/folder-index.ts';
import { RecordReader } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import { NEED_NAMES } from '../../core/needs.ts';
import { type Counted, statsOf, type Tally, tallyOf } from '../../core/stats.ts';
import { keys } from '../../core/store-keys.ts';
import { countField } from './fields.ts';
import { operation } from './operation.ts';

const count = z.number();
const figures = z.object({
  started: count,
  merged: count,
  mergedWithoutRepair: count.describe('no failed check, review or conflict sent the agent back'),
  closedUnmerged: count,
  answered: count.describe('only a question was asked'),
  leftToPerson: count.describe('it is stopped, or needs a person now'),
  underWay: count,
  secondsToPullRequest: count.nullable().describe('the median, from the first approval'),
  secondsToMerge: count.nullable().describe('the same'),
  costUsd: count.nullable().describe('null when a model had no price'),
  costPerMergeUsd: count.nullable().describe('all the cost, of unmerged work too, over the merged pull requests'),
  reasons: z
    .array(z.object({ need: z.enum(NEED_NAMES), reason: z.string(), issues: count }))
    .describe('the commonest for needing a person'),
});
const groups = z.array(z.object({ name: z.string(), ...figures.shape }));

export function indexRecords(store: Store): FolderIndex<Tally> {
  const records = new RecordReader(store);
  return new FolderIndex(store, keys.records, async (issue) => {
    const record = await records.find(issue);
    return record && tallyOf(record);
  });
}

export const stats = operation({
  name: 'stats',
  summary:
    'show whether it pays off: what became of the Issues, their time and their cost, by repository, agent and model',
  scope: 'read',
  input: z.strictObject({ days: countField(3650).default(30).describe('of the Issues that started in so many days') }),
  output: z.object({ days: count, total: figures, repos: groups, agents: groups, models: groups }),
  example: '--days 90',
  async handle({ tallies, statuses, config }, { days }) {
    const [all, listed] = await Promise.all([tallies.read(), statuses.all()]);
    const byId = new Map(listed.map((status) => [status.workflowId, status]));
    const issues = [...all]
      .filter(([, { startedAt }]) => startedAt >= Date.now() - days * DAY_MS)
      .map(([id, tally]): Counted => {
        const { phase, past, cost = null } = byId.get(id) ?? {};
        // Once its files have expired, the record no longer says that the Issue was closed.
        const end = tally.end ?? (past?.isClosed ? 'closed' : undefined);
        // Release 0.1.0 stored dollars only in the status.
        return { ...tally, end, cost: tally.cost ?? cost, phase, needs: past?.needs ?? [] };
      });
    const by = (nameOf: (issue: Counted) => string): z.output<typeof groups> =>
      [...Map.groupBy(issues, nameOf)]
        .map(([name, some]) => ({ name, ...statsOf(some) }))
        .sort((a, b) => b.started - a.started || a.name.localeCompare(b.name));
    return {
      days,
      total: statsOf(issues),
      repos: by(({ repo }) => repo),
      agents: by(({ agent }) => agent),
      models: by(({ model, agent }) => model ?? config.agents[agent]?.model ?? 'unknown'),
    };
  },
});
