import { cloneDeepWith } from 'es-toolkit';
import type { AgentResult } from '../config/agent-result.ts';
import type { IssueRef } from '../core/names.ts';
import { keys } from '../core/store-keys.ts';
import type { Services } from './services.ts';

export function scrubbed({ redactor }: Services, result: AgentResult): AgentResult {
  return cloneDeepWith(result, (value) => (typeof value === 'string' ? redactor.scrub(value) : undefined));
}

export async function saveResult(
  { store }: Services,
  issue: IssueRef,
  fence: number,
  result: AgentResult,
): Promise<void> {
  await store.write(keys.result(issue, fence), JSON.stringify(result));
}

export async function readResult(
  { store }: Services,
  issue: IssueRef,
  fence: number,
): Promise<AgentResult | undefined> {
  const stored = await store.read(keys.result(issue, fence));
  return stored ? (JSON.parse(stored) as AgentResult) : undefined;
}

/** What the agent said at the end of an attempt: its summary, and its question if it had one. */
export async function readAgentWords(services: Services, issue: IssueRef, fence: number): Promise<string> {
  const { status, summary, question } = (await readResult(services, issue, fence)) ?? {};
  return [...new Set([summary, status === 'done' ? '' : question])].filter(Boolean).join('\n\n');
}
