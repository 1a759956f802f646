import type { AgentResult } from '../config/agent-result.ts';
import type { IssueRef } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import type { Services } from './services.ts';

export function scrubbed({ redactor }: Services, { status, summary, question, feedback }: AgentResult): AgentResult {
  const claims = feedback.map(({ id, outcome, reason }) => ({
    id: redactor.scrub(id),
    outcome,
    reason: redactor.scrub(reason),
  }));
  return { status, summary: redactor.scrub(summary), question: redactor.scrub(question), feedback: claims };
}

export async function saveResult(
  { store }: Services,
  issue: IssueRef,
  fence: number,
  result: AgentResult,
): Promise<void> {
  await store.write(keys.result(issue, fence), JSON.stringify(result));
}

/** What the agent said at the end of an attempt: its summary, and its question if it had one. */
export async function readAgentWords({ store }: Services, issue: IssueRef, fence: number): Promise<string> {
  const stored = await store.read(keys.result(issue, fence));
  if (!stored) return '';
  const { status, summary, question } = JSON.parse(stored) as AgentResult;
  return [...new Set([summary, status === 'done' ? '' : question])].filter(Boolean).join('\n\n');
}
