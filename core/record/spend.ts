import { issueLimitAt, type Overrun, whyIssueStopped } from '../budget.ts';
import { costAt, type Price, roundDollars, type Spent, sumOf } from '../cost.ts';
import type { Budget, Settings } from '../settings.ts';
import { formatDollars, formatDuration } from '../wording/text.ts';
import type { IssueRecord, SessionSpend } from './record.ts';
import type { Hold } from './work.ts';

export function spendOf(record: IssueRecord, session: number | undefined): SessionSpend | undefined {
  return record.spend.find((entry) => entry.session === session);
}

export function totalSpent(record: IssueRecord, exceptFence?: number): Spent {
  const attempts = record.spend.flatMap((entry) => Object.entries(entry.attempts));
  const others = attempts.flatMap(([fence, attempt]) => (Number(fence) === exceptFence ? [] : [attempt]));
  return sumOf(...others.map((each) => (each.usd === undefined ? { ...each, unpriced: each.tokens } : each)));
}

export function tokensSpent(record: IssueRecord): number {
  return totalSpent(record).tokens;
}

/** Null unless every model that worked on the Issue had a price: part of a sum would pass for the whole. */
export function costOf(record: IssueRecord): number | null {
  const { usd, unpriced } = totalSpent(record);
  return unpriced > 0 ? null : roundDollars(usd);
}

export function describeCost(record: IssueRecord, budget: Budget): string {
  const { usd, unpriced } = totalSpent(record);
  const cost = `${formatDollars(usd)} of ${formatDollars(budget.usd_per_issue)}`;
  return unpriced > 0 ? `${cost}, not counting models that have no price` : cost;
}

export function hasOldAttempts({ spend }: IssueRecord): boolean {
  return spend.some(({ attempts }) => Object.values(attempts).some(({ usd }) => usd === undefined));
}

/**
 * Prices, once, the attempts that were stored as tokens alone. Their requests are not known, so each counts as one long
 * request that wrote all its new input to the cache. Tokens that were not told apart count as output.
 */
export function priceOldAttempts(
  { spend }: IssueRecord,
  { agents }: Pick<Settings, 'agents'>,
  priceOf: (agent: string, model: string) => Price | undefined,
): void {
  for (const { agent, model = agents[agent]?.model, attempts } of spend) {
    for (const attempt of Object.values(attempts).filter(({ usd }) => usd === undefined)) {
      const { tokens, output = tokens, cached = 0 } = attempt;
      const price = model === undefined ? undefined : priceOf(agent, model);
      if (price) attempt.usd = costAt(price, { tokens, output, cached, written: tokens - output - cached });
    }
  }
}

export function timeSpent(record: IssueRecord, session: number): number {
  return Object.values(spendOf(record, session)?.attempts ?? {}).reduce((sum, { ms }) => sum + ms, 0);
}

export interface Usage extends Spent {
  session: number;
  agent: string;
  model?: string | undefined;
  node?: string | undefined;
  fence: number;
  ms: number;
}

/** Counts the session on first use. An attempt that was fenced off still reports here: it did spend. */
export function recordUsage(record: IssueRecord, { session, agent, model, node, fence, ...spent }: Usage): void {
  const entry = spendOf(record, session) ?? { session, agent, model, node, attempts: {} };
  if (!record.spend.includes(entry)) record.spend.push(entry);
  entry.attempts[fence] = spent;
}

/** A session that the model never served costs the Issue nothing. */
export function refundAttempt(record: IssueRecord, session: number, fence: number): void {
  const entry = spendOf(record, session);
  if (entry?.attempts[fence]?.tokens !== 0) return;
  delete entry.attempts[fence];
  if (Object.keys(entry.attempts).length === 0) record.spend.splice(record.spend.indexOf(entry), 1);
}

export function overrunHold(record: IssueRecord, overrun: Overrun, budget: Budget): Hold {
  return { kind: 'budget', reason: whyIssueStopped(overrun, totalSpent(record), budget) };
}

export function timeBudgetHold(budget: Budget): Hold {
  const limit = formatDuration(budget.session_time);
  return { kind: 'budget', reason: `Stopped at the time budget: the session ran for ${limit} (budget.session_time).` };
}

/** Why the budget does not let this session start. One that is counted already may always resume. */
export function budgetHold(record: IssueRecord, session: number, budget: Budget, promised = 0): Hold | undefined {
  if (spendOf(record, session)) return undefined;
  const limit = issueLimitAt(totalSpent(record), budget);
  if (limit) return overrunHold(record, { limit }, budget);
  if (record.spend.length + promised < budget.sessions_per_issue) return undefined;
  const used = `${record.spend.length} of ${budget.sessions_per_issue} sessions used`;
  return { kind: 'budget', reason: `Stopped at the session budget: ${used} (budget.sessions_per_issue).` };
}
