import { loadPrices } from '../adapters/prices.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import { unpricedSessions } from '../core/issue/spend.ts';
import type { Ports } from './ports.ts';

/** Gives a price, once, to the attempts that were stored as tokens alone. */
export async function priceOldAttempts(ports: Ports<'config' | 'records'>, record: IssueRecord): Promise<void> {
  const { config, records } = ports;
  const sessions = unpricedSessions(record);
  if (sessions.length === 0) return;
  const priceOf = await loadPrices(config);
  const prices = sessions.map(({ session, agent, model = config.agents[agent]?.model }) => {
    return [session, model === undefined ? undefined : priceOf(agent, model)] as const;
  });
  await records.apply(record, { type: 'priced', prices: Object.fromEntries(prices) });
}
