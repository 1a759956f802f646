import { z } from 'zod';
import type { Claim } from '../core/record/feedback.ts';

export const MAX_RESULT_BYTES = 64 * 1024;

const STATUSES = ['done', 'question', 'blocked'] as const;

const OUTCOMES = ['fixed', 'declined', 'handed'] as const;

const agentResult = z.object({
  status: z.enum(STATUSES),
  summary: z.string().nullish(),
  question: z.string().nullish(),
  feedback: z.array(z.object({ id: z.string(), outcome: z.enum(OUTCOMES), reason: z.string().nullish() })).nullish(),
});

export interface AgentResult {
  status: (typeof STATUSES)[number];
  summary: string;
  question: string;
  feedback: Claim[];
}

/** OpenAI's strict mode wants every property required and no others allowed. */
export const AGENT_RESULT_JSON_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  required: ['status', 'summary', 'question', 'feedback'],
  properties: {
    status: { type: 'string', enum: STATUSES },
    summary: { type: 'string', description: 'What you changed and why, or what stops you.' },
    question: { type: ['string', 'null'], description: 'With the status "question": what you need to know.' },
    feedback: {
      type: ['array', 'null'],
      description: 'One entry for each piece of feedback on the pull request that you were given.',
      items: {
        type: 'object',
        additionalProperties: false,
        required: ['id', 'outcome', 'reason'],
        properties: {
          id: { type: 'string' },
          outcome: { type: 'string', enum: OUTCOMES },
          reason: { type: 'string', description: 'One sentence for the reviewer.' },
        },
      },
    },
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
  const feedback = (parsed.data.feedback ?? []).map((claim) => ({ ...claim, reason: claim.reason ?? '' }));
  return { result: { status, summary: summary ?? '', question: question ?? '', feedback } };
}
