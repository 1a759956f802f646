import type { AgentResult } from '../../config/agent-result.ts';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import type { PlanText } from '../../core/wording/plan.ts';
import { parseJson } from './documents.ts';
import { resultSchema } from './result-schema.ts';
import type { Store } from './store.ts';

type HasStore = { store: Store };

export async function saveResult(
  { store }: HasStore,
  issue: IssueKey,
  attempt: number,
  result: AgentResult,
): Promise<void> {
  await store.write(keys.result(issue, attempt), JSON.stringify(result));
}

export async function readResult(
  { store }: HasStore,
  issue: IssueKey,
  attempt: number,
): Promise<AgentResult | undefined> {
  const key = keys.result(issue, attempt);
  const stored = await store.read(key);
  if (stored === undefined) return undefined;
  const summary = `(The agent's words are lost: the stored file ${key} is damaged.)`;
  return parseJson(stored, resultSchema) ?? { status: 'done', summary, question: '', feedback: [] };
}

/** What the agent said at the end of an attempt: its summary, and its question if it had one. */
export async function readAgentWords(from: HasStore, issue: IssueKey, attempt: number): Promise<string> {
  const { status, summary, question } = (await readResult(from, issue, attempt)) ?? {};
  return [...new Set([summary, status === 'done' ? '' : question])].filter(Boolean).join('\n\n');
}

export async function readPlanText(from: HasStore, issue: IssueKey, attempt: number): Promise<PlanText> {
  const { summary = '', intent, plan } = (await readResult(from, issue, attempt)) ?? {};
  return { summary, goal: intent?.goal, constraints: intent?.constraints, bet: intent?.bet, steps: plan?.steps ?? [] };
}
