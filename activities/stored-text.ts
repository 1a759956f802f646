import { cloneDeepWith } from 'es-toolkit';
import { readContext } from '../adapters/store/context.ts';
import { readMessage, readTask } from '../adapters/store/messages.ts';
import type { AgentResult } from '../config/agent-result.ts';
import { withoutInvisible } from '../core/invisible.ts';
import type { Message } from '../core/issue/conversation.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import { type SpokenMessage, withContext } from '../core/wording/prompt.ts';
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

/** A message as an agent gets it: its text, linked Issues and images. */
export async function readSpoken(
  ports: Ports<'store' | 'markdown'>,
  record: IssueRecord,
  message: Message,
): Promise<SpokenMessage> {
  const { id, kind, context } = message;
  const text = await asShown(
    ports,
    record,
    message,
    (await (kind === 'task' ? readTask : readMessage)(ports.store, record, id)) ?? '',
  );
  if (!context) return { ...message, text };
  const stored = await readContext(ports.store, record, context.digest);
  return { ...message, text: withContext(text, context, stored?.linked), images: stored?.images };
}
