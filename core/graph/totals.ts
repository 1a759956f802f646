import type { IssueRecord, SessionSpend } from '../issue/record.ts';
import { costOf, timeSpent } from '../issue/spend.ts';

/** A work graph as a whole, with the coordinator's sessions for it, beside the sum of its nodes. */
export interface GraphTotals {
  elapsedMs: number;
  costUsd: number | null;
  nodesMs: number;
  nodesCostUsd: number | null;
}

/** From the graph's start until its work was joined. Undefined before that. */
export function totalsOf(record: IssueRecord): GraphTotals | undefined {
  const { since, firstSession = 0, until, lastSession = 0 } = record.work.graph?.span ?? {};
  if (since === undefined || until === undefined) return undefined;
  const all = record.spend.filter(({ session }) => session >= firstSession && session <= lastSession);
  const ofNodes = all.filter(({ role }) => role.kind === 'node');
  const cost = (spend: SessionSpend[]): number | null => costOf({ ...record, spend });
  return {
    elapsedMs: until - since,
    costUsd: cost(all),
    nodesMs: ofNodes.reduce((sum, { session }) => sum + timeSpent(record, session), 0),
    nodesCostUsd: cost(ofNodes),
  };
}
