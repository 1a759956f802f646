import { z } from 'zod';
import { NODE_STATES } from '../../core/graph/state.ts';
import type { Journal } from '../../core/journal.ts';
import { PHASES } from '../../core/messages.ts';
import { NEED_NAMES } from '../../core/needs.ts';
import type { Receipt } from '../../core/pull/receipt.ts';
import { checkReport, checkSchema, evidenceSchema } from './evidence-schema.ts';
import { number, text } from './fields.ts';

const phase = z.enum(PHASES);

export const receiptSchema = z.toZod<Receipt>()(
  z.object({
    pullRequest: number,
    mergedAt: text,
    mergedBy: text,
    approval: z.object({ by: text, at: text, title: text, textSha256: text }).nullable(),
    baseBranch: text,
    baseSha: text.nullable(),
    headSha: text,
    mergeSha: text.nullable(),
    onBase: z.boolean(),
    withdrawn: text.optional(),
    commands: z.array(checkSchema).nullable(),
    mergedTreeVerified: z.boolean(),
    headChecks: checkReport,
    mergeChecks: checkReport,
    approvals: z.array(z.object({ by: text, sha: text.nullable() })),
    allowedPaths: z.array(z.object({ path: text, by: text })),
    feedback: z.object({ fixed: number, declined: number, handed: number, open: number, answered: number.optional() }),
    changedTests: z.object({
      total: number,
      paths: z.array(z.object({ path: text, change: z.enum(['edited', 'deleted']) })),
    }),
    evidence: evidenceSchema.optional(),
    agent: text,
    model: text.nullable(),
    sessions: number,
    tokens: number,
    costUsd: number.nullish(),
  }),
);

const node = z.object({ id: text, role: text, agent: text, state: z.enum(NODE_STATES), after: z.array(text) });

/** The API shows it too, with these descriptions. */
export const statusSchema = z.object({
  issue: text,
  title: text,
  url: text,
  phase,
  reason: text,
  need: z.enum(NEED_NAMES).optional().describe('why it waits for a person, if it does'),
  workflowId: text,
  agent: text.nullable(),
  pullRequest: text.nullable().describe('its URL'),
  headSha: text.nullable(),
  tokens: number,
  sessions: number,
  cost: number.nullable(),
  approvedAt: text.nullable(),
  since: text.optional().describe('when it entered its phase'),
  profile: text.optional(),
  route: z.enum(['routine', 'material']).optional(),
  nodes: z.array(node).optional().describe('of its work graph, parents first; not in lists'),
  evidence: evidenceSchema.optional().describe('what Control saw of the published head; not in lists'),
  receipt: receiptSchema.optional(),
  keptMessages: number.optional().describe('how many messages the agent has not had yet'),
  note: text.optional().describe('about the last command or signal that was ignored'),
});

export const timelineEntry = z.object({
  at: text,
  text,
  phase: phase.optional(),
  by: text.optional(),
  isFailure: z.boolean().optional(),
  id: text.optional(),
});

export const journalSchema = z.toZod<Journal>()(
  z.object({
    decision: z
      .object({
        step: text,
        status: statusSchema,
        facts: z.array(z.object({ name: text, value: text })),
        onGitHub: z.enum(['open', 'closed', 'gone']).optional(),
      })
      .optional(),
    timeline: z.array(timelineEntry),
    approval: number.optional(),
    workflow: z.object({ id: text, since: text, isEnding: z.boolean().optional() }).optional(),
    needs: z.array(z.enum(NEED_NAMES)).optional(),
    checkedAt: text.optional(),
  }),
);
