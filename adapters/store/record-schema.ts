import { z } from 'zod';
import { SESSION_CAUSES } from '../../core/issue/conversation.ts';
import { type IssueRecord, RECORD_FORMAT } from '../../core/issue/record.ts';
import { SINGLE_ROLES } from '../../core/issue/role.ts';
import { outcomeSchema, providerCallSchema } from './feature-schemas.ts';
import { flag, number, text } from './fields.ts';
import { receiptSchema } from './journal-schema.ts';
import { workSchema } from './work-schema.ts';

const started = z.object({ approval: number, agent: text, profile: text.optional(), workflow: text });
const ended = started.extend({ reason: text });
const run = z.discriminatedUnion('state', [
  z.object({ state: z.literal('unapproved') }),
  started.extend({ state: z.literal('active') }),
  ended.extend({
    state: z.literal('stopped'),
    cause: z.enum(['command', 'unlabelled', 'closed', 'gone', 'terminated']),
  }),
  ended.extend({
    state: z.literal('finished'),
    cause: z.enum(['merged', 'answered', 'pull-closed', 'refused', 'expired']),
  }),
]);

const approval = z.object({
  eventId: number,
  by: text,
  at: text,
  trusted: z.boolean(),
  refused: text.optional(),
  isOnRefusedPull: flag,
  digest: text.optional(),
  outsider: text.nullish(),
  hadHidden: flag,
  apiApproval: text.optional(),
});

const role = z.object({ kind: z.literal(SINGLE_ROLES) }).or(z.object({ kind: z.literal('node'), id: text }));
const some = number.optional();
const attemptSpend = z.object({ tokens: number, ms: number, usd: some, unpriced: some, output: some, cached: some });

export const recordSchema = z.object({
  format: z.literal(RECORD_FORMAT),
  repoId: z.int(),
  repo: text,
  number: z.int(),
  approvals: z.array(approval),
  apiApproval: z.object({ id: text, by: text, at: text, digest: text, afterEvent: number }).optional(),
  lost: text.optional(),
  run,
  work: workSchema,
  spend: z.array(
    z.object({
      session: number,
      role,
      agent: text,
      model: text.optional(),
      cause: z.enum(SESSION_CAUSES).optional(),
      attempts: z.record(text, attemptSpend),
    }),
  ),
  lastSession: z.int(),
  lastAttempt: z.int(),
  commandIds: z.array(text),
  firstPullAt: number.optional(),
  earlierPulls: z.array(number),
  receipts: z.array(receiptSchema),
  shown: z.object({ commentId: number, digest: text, labelled: z.boolean(), question: number }).partial(),
  acknowledged: z.array(text).optional(),
  refusedCommands: z.array(text).optional(),
  toAcknowledge: z
    .array(z.object({ id: text, on: number, reaction: z.enum(['eyes', 'confused', '+1']), reply: text.optional() }))
    .optional(),
  adopted: z.object({ author: text }).optional(),
  outcomes: z.array(outcomeSchema),
  lastOutcomeComment: number.optional(),
  providerCalls: z.array(providerCallSchema),
}) satisfies z.ZodType<IssueRecord>;

// The line above checks that all that fits the schema is a record. This checks that every record fits the schema.
null as unknown as IssueRecord satisfies z.input<typeof recordSchema>;
