// An agent's result as Control stores it. What an agent may hand in is in config/agent-result.ts.

import { z } from 'zod';
import { type AgentResult, RESULT_STATUSES } from '../../config/agent-result.ts';
import { ANSWER_OUTCOMES } from '../../core/issue/conversation.ts';
import { EFFORTS } from '../../core/model.ts';
import { text, texts } from './fields.ts';

const node = z.object({
  id: text,
  role: text,
  objective: text,
  agent: text.optional(),
  needs: texts.optional(),
  read: texts.optional(),
  write: texts.optional(),
  prohibited: texts.optional(),
  verify: texts.optional(),
  stale_if: texts.optional(),
  resources: texts.optional(),
  builds: z.boolean().optional(),
  effort: z.enum(EFFORTS).optional(),
  effect: text.optional(),
  after_merge: z.boolean().optional(),
});
const graphDraft = z.object({ nodes: z.array(node).optional(), team: text.optional() });

const report = z.object({
  verdict: z.enum(['accept', 'reject']).nullable(),
  facts: texts,
  findings: texts,
  evidence: texts,
  unknowns: texts,
  downstream: text,
  proposals: texts,
  changed: texts.optional(),
  checks: texts.optional(),
});

export const intentSchema = z.object({
  goal: text,
  constraints: texts,
  bet: text,
  nextBet: text,
  reproduction: z.object({ command: text, files: texts }),
  draft: z.object({ window: z.number(), success: text, failure: text, if_unavailable: text }),
});
export const deferredSchema = z.array(z.object({ improvement: text, revisitOn: text }));

const finding = z.object({ title: text, evidence: text, path: text.optional(), line: z.number().optional() });

export const resultSchema = z.toZod<AgentResult>()(
  z.object({
    status: z.enum(RESULT_STATUSES),
    title: text.optional(),
    summary: text,
    question: text,
    feedback: z.array(z.object({ id: text, outcome: z.enum(ANSWER_OUTCOMES), reason: text })),
    checksReason: text.optional(),
    plan: z.object({ steps: texts, paths: texts }).optional(),
    graph: z
      .object({
        reason: text,
        draft: graphDraft,
        redirect: z.array(z.object({ node: text, message: text })).optional(),
        stop: texts.optional(),
        specialist: node.optional(),
      })
      .optional(),
    report: report.optional(),
    intent: intentSchema
      .partial()
      .and(z.object({ deferred: deferredSchema.optional() }))
      .optional(),
    findings: z.array(finding).optional(),
  }),
);
