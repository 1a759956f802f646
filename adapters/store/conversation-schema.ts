import { z } from 'zod';
import { ANSWER_OUTCOMES, SESSION_CAUSES } from '../../core/issue/conversation.ts';
import { flag, number, text } from './fields.ts';

export const notesSchema = z.record(
  text,
  z.object({
    told: z.array(text).optional(),
    briefed: number.optional(),
    refusal: z.enum(['once', 'lasting']).optional(),
  }),
);

const answer = z.object({
  outcome: z.enum(ANSWER_OUTCOMES),
  reason: text,
  commit: text.optional(),
  isEdit: flag,
  told: flag,
});

const message = z.object({
  id: text,
  kind: z.enum(['task', 'comment', 'feedback', 'ci', 'note']),
  by: text,
  wakes: z.boolean(),
  seen: z.boolean(),
  isDelivered: flag,
  isAboutText: flag,
  context: z.object({ digest: text, images: number, bytes: number, leftOut: z.array(text) }).optional(),
  url: text.optional(),
  expects: z.enum(['answer', 'change']).optional(),
  answer: answer.optional(),
});

const session = z.object({
  number,
  cause: z.enum(SESSION_CAUSES),
  after: z.object({ reason: text, notBefore: number }).optional(),
  gathersUntil: number.optional(),
  settingUp: text.optional(),
  started: flag,
});

const checkpoint = z.object({
  key: text,
  attempt: number,
  base: text,
  edited: z.boolean(),
  finished: number.optional(),
  conversations: z.record(text, text),
  notes: notesSchema.optional(),
});

export const conversationSchema = z.object({
  messages: z.array(message),
  repairs: number,
  failures: number,
  session: session.optional(),
  attempt: number.optional(),
  host: text.optional(),
  checkpoint: checkpoint.optional(),
  startingCommit: z.object({ attempt: number, base: text, bundle: text.optional() }).optional(),
});
