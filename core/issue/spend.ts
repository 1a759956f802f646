import { issueLimitAt, type Overrun, whyIssueStopped } from '../budget.ts';
import { costAt, roundDollars, type Spent, sumOf } from '../cost.ts';
import { withProfile } from '../profile.ts';
import type { Budget, Settings } from '../settings.ts';
import { formatDollars, formatDuration } from '../wording/text.ts';
import type { SpendEvent } from './events.ts';
import { always, type Handlers, on } from './handler.ts';
import type { IssueRecord, SessionSpend } from './record.ts';
import type { Blocker } from './state.ts';

export function spendOf(record: IssueRecord, session: number | undefined): SessionSpend | undefined {
  return record.spend.find((entry) => entry.session === session);
}

export function totalSpent(record: IssueRecord, exceptAttempt?: number): Spent {
  const attempts = record.spend.flatMap((entry) => Object.entries(entry.attempts));
  const others = attempts.flatMap(([number, attempt]) => (Number(number) === exceptAttempt ? [] : [attempt]));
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

/** The sessions with attempts that were stored as tokens alone. */
export function unpricedSessions({ spend }: IssueRecord): SessionSpend[] {
  return spend.filter(({ attempts }) => Object.values(attempts).some(({ usd }) => usd === undefined));
}

export function timeSpent(record: IssueRecord, session: number): number {
  return Object.values(spendOf(record, session)?.attempts ?? {}).reduce((sum, { ms }) => sum + ms, 0);
}

/** These are never stale: an attempt that was replaced has still spent. */
export const spendHandlers: Handlers<SpendEvent> = {
  spent: on(always, (record, { attempt: { session, role, number }, agent, model, cause, spent }) => {
    const entry = spendOf(record, session) ?? { session, role, agent, model, cause, attempts: {} };
    if (!record.spend.includes(entry)) record.spend.push(entry);
    entry.attempts[number] = spent;
  }),
  // A session that the model never served costs the Issue nothing.
  refunded: on(always, (record, { attempt: { session, number } }) => {
    const entry = spendOf(record, session);
    if (entry?.attempts[number]?.tokens !== 0) return;
    delete entry.attempts[number];
    if (Object.keys(entry.attempts).length === 0) record.spend.splice(record.spend.indexOf(entry), 1);
  }),
  // Their requests are not known, so each counts as one long request that wrote all its new input to the cache.
  // Tokens that were not told apart count as output.
  priced: on(always, ({ spend }, { prices }) => {
    for (const { session, attempts } of spend) {
      const price = prices[session];
      for (const attempt of Object.values(attempts)) {
        const { tokens, output = tokens, cached = 0 } = attempt;
        if (price) attempt.usd ??= costAt(price, { tokens, output, cached, written: tokens - output - cached });
      }
    }
  }),
};

export function overrunBlocker(record: IssueRecord, overrun: Overrun, budget: Budget): Blocker {
  return { kind: 'budget', reason: whyIssueStopped(overrun, totalSpent(record), budget) };
}

export function timeBudgetBlocker(budget: Budget): Blocker {
  const limit = formatDuration(budget.session_time);
  return { kind: 'budget', reason: `Stopped at the time budget: the session ran for ${limit} (budget.session_time).` };
}

/** Why the budget does not let this session start. One that is counted already may always resume. */
export function budgetBlocker(
  record: IssueRecord,
  session: number,
  settings: Settings,
  promised = 0,
): Blocker | undefined {
  if (spendOf(record, session)) return undefined;
  const { budget } = withProfile(settings, record.run);
  const limit = issueLimitAt(totalSpent(record), budget);
  if (limit) return overrunBlocker(record, { limit }, budget);
  if (record.spend.length + promised < budget.sessions_per_issue) return undefined;
  const used = `${record.spend.length} of ${budget.sessions_per_issue} sessions used`;
  return { kind: 'budget', reason: `Stopped at the session budget: ${used} (budget.sessions_per_issue).` };
}
