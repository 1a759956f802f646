import { z } from 'zod';

export const MAX_RESULT_BYTES = 64 * 1024;

const STATUSES = ['done', 'question', 'blocked'] as const;

const agentResult = z.object({
  status: z.enum(STATUSES),
  summary: z.string().nullish(),
  question: z.string().nullish(),
});

export interface AgentResult {
  status: (typeof STATUSES)[number];
  summary: string;
  question: string;
}

/** OpenAI's strict mode wants every property required and no others allowed. */
export const AGENT_RESULT_JSON_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  required: ['status', 'summary', 'question'],
  properties: {
    status: { type: 'string', enum: STATUSES },
    summary: { type: 'string', description: 'What you changed and why, or what stops you.' },
    question: { type: ['string', 'null'], description: 'With the status "question": what you need to know.' },
  },
} as const;

/** Neither agent validates its result, so this is the only check it gets. */
export function parseAgentResult(value: unknown): { result: AgentResult } | { problem: string } {
  if (Buffer.byteLength(JSON.stringify(value) ?? '') > MAX_RESULT_BYTES) {
    return { problem: `its result is larger than ${MAX_RESULT_BYTES / 1024} KiB` };
  }
  const parsed = agentResult.safeParse(value);
  if (!parsed.success) return { problem: `its result is not valid: ${z.prettifyError(parsed.error)}` };
  const { status, summary, question } = parsed.data;
  return { result: { status, summary: summary ?? '', question: question ?? '' } };
}
