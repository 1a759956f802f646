import type { Tokens } from '../cost.ts';
import type { Budget } from '../settings.ts';
import { formatCount, formatDuration } from '../wording/text.ts';
import type { IssueRecord, SessionSpend } from './record.ts';
import type { Hold } from './work.ts';

export function spendOf(record: IssueRecord, session: number | undefined): SessionSpend | undefined {
  return record.spend.find((entry) => entry.session === session);
}

export function tokensSpent(record: IssueRecord, exceptFence?: number): number {
  const attempts = record.spend.flatMap((entry) => Object.entries(entry.attempts));
  return attempts.reduce((sum, [fence, { tokens }]) => (Number(fence) === exceptFence ? sum : sum + tokens), 0);
}

export function timeSpent(record: IssueRecord, session: number): number {
  return Object.values(spendOf(record, session)?.attempts ?? {}).reduce((sum, { ms }) => sum + ms, 0);
}

export interface Usage extends Tokens {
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

export function tokenBudgetHold(record: IssueRecord, budget: Budget): Hold {
  const used = `${formatCount(tokensSpent(record))} of ${formatCount(budget.tokens_per_issue)} tokens used`;
  return { kind: 'budget', reason: `Stopped at the token budget: ${used} (budget.tokens_per_issue).` };
}

export function timeBudgetHold(budget: Budget): Hold {
  const limit = formatDuration(budget.session_time);
  return { kind: 'budget', reason: `Stopped at the time budget: the session ran for ${limit} (budget.session_time).` };
}

/** Why the budget does not let this session start. One that is counted already may always resume. */
export function budgetHold(record: IssueRecord, session: number, budget: Budget, promised = 0): Hold | undefined {
  if (spendOf(record, session)) return undefined;
  if (tokensSpent(record) >= budget.tokens_per_issue) return tokenBudgetHold(record, budget);
  if (record.spend.length + promised < budget.sessions_per_issue) return undefined;
  const used = `${record.spend.length} of ${budget.sessions_per_issue} sessions used`;
  return { kind: 'budget', reason: `Stopped at the session budget: ${used} (budget.sessions_per_issue).` };
}
