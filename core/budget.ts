import type { Spent } from './cost.ts';
import type { Budget } from './settings.ts';
import { formatCount, formatDollars } from './wording/text.ts';

export type IssueLimit = 'usd_per_issue' | 'tokens_per_issue';
export type DayLimit = 'usd_per_day' | 'tokens_per_day';

/** A budget that lets no more be spent. */
export interface Overrun<Limit = IssueLimit | DayLimit> {
  limit: Limit;
  /** What the input of a request would have cost, when that request was refused with some of the budget left. */
  refusedUsd?: number | undefined;
}

type Amount = Pick<Spent, 'tokens' | 'usd'>;

export function issueLimitAt({ tokens, usd }: Amount, budget: Budget): IssueLimit | undefined {
  if (usd >= budget.usd_per_issue) return 'usd_per_issue';
  return tokens >= budget.tokens_per_issue ? 'tokens_per_issue' : undefined;
}

export function dayLimitAt({ tokens, usd }: Amount, budget: Budget): DayLimit | undefined {
  if (usd >= budget.usd_per_day) return 'usd_per_day';
  return tokens >= (budget.tokens_per_day ?? Number.POSITIVE_INFINITY) ? 'tokens_per_day' : undefined;
}

/** Whether waiting for the next day helps. It does not help a request that costs more than a whole day may. */
export function passesAtMidnight(overrun: Overrun, budget: Budget): overrun is Overrun<DayLimit> {
  const { limit, refusedUsd = 0 } = overrun;
  return limit === 'tokens_per_day' || (limit === 'usd_per_day' && refusedUsd < budget.usd_per_day);
}

export function whyIssueStopped({ limit, refusedUsd }: Overrun, spent: Amount, budget: Budget): string {
  if (limit === 'tokens_per_issue' || limit === 'tokens_per_day') {
    const used = `${formatCount(spent.tokens)} of ${formatCount(budget[limit] ?? 0)} tokens used`;
    return `Stopped at the token budget: ${used} (budget.${limit}).`;
  }
  const allowed = formatDollars(budget[limit]);
  const used = limit === 'usd_per_day' ? `a day allows ${allowed}` : `${formatDollars(spent.usd)} of ${allowed} used`;
  const next = refusedUsd ? `, and the next request's input would cost ${formatDollars(refusedUsd)}` : '';
  return `Stopped at the money budget: ${used}${next} (budget.${limit}).`;
}

export function whyDayPaused({ limit, refusedUsd }: Overrun<DayLimit>, budget: Budget): string {
  const dollars = formatDollars(budget.usd_per_day);
  const money = refusedUsd
    ? `what is left of the day's ${dollars} does not cover a request of ${formatDollars(refusedUsd)}`
    : `the day's ${dollars} is spent`;
  const tokens = `the day's ${formatCount(budget.tokens_per_day ?? 0)} tokens are spent`;
  return `Paused until midnight UTC: ${limit === 'usd_per_day' ? money : tokens} (budget.${limit}).`;
}
