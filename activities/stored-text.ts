import { cloneDeepWith } from 'es-toolkit';
import type { AgentResult } from '../config/agent-result.ts';
import { withoutInvisible } from '../core/invisible.ts';
import type { Message } from '../core/issue/conversation.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import type { Ports } from './ports.ts';

/** A stored message's text as GitHub shows it. One that 0.1.0 may have stored as it was written is filtered now. */
export async function asShown(
  { markdown }: Ports<'markdown'>,
  { approvals }: IssueRecord,
  { id, kind }: Pick<Message, 'id' | 'kind'>,
  text: string,
): Promise<string> {
  if (!approvals.some(({ digest, outsider }) => digest && outsider === undefined)) return text;
  if (kind !== 'task') return /^(comment|review)-/.test(id) ? markdown.shownOrStart(text) : text;
  const [title = '', ...body] = text.split('\n\n');
  return `${withoutInvisible(title)}\n\n${await markdown.shownOrStart(body.join('\n\n'))}`;
}

export function scrubbed({ redactor }: Ports<'redactor'>, result: AgentResult): AgentResult {
  return cloneDeepWith(result, (value) => (typeof value === 'string' ? redactor.scrub(value) : undefined));
}

/** A reviewer's result, with its Markdown ready to be posted. */
export async function harmlessReview(
  { markdown }: Ports<'markdown'>,
  { summary, findings = [] }: AgentResult,
): Promise<Required<Pick<AgentResult, 'summary' | 'findings'>>> {
  const shown = findings.map(async (finding) => ({
    ...finding,
    evidence: await markdown.harmless(finding.evidence, 800),
  }));
  return { summary: await markdown.harmless(summary, 2000), findings: await Promise.all(shown) };
}
