// What plans, graphs, the challenge, outcomes and providers keep in the record.

import { z } from 'zod';
import { EVIDENCE_CLASSES } from '../../core/contract/outcome.ts';
import { ROLE_KINDS } from '../../core/graph/spec.ts';
import { EFFORTS } from '../../core/model.ts';
import { CAPABILITY_NAMES, PROVIDER_CLASSES } from '../../core/providers/inventory.ts';
import { conversationSchema } from './conversation-schema.ts';
import { reproductionSchema } from './evidence-schema.ts';
import { flag, number, text, texts } from './fields.ts';
import { deferredSchema, intentSchema } from './result-schema.ts';

const nodeSpec = z.object({
  ...{ id: text, role: text, kind: z.enum(ROLE_KINDS), agent: text, access: z.enum(['read', 'scratch', 'write']) },
  ...{
    objective: text,
    instructions: text,
    effect: text.optional(),
    effort: z.enum(EFFORTS).optional(),
    afterMerge: z.literal(true).optional(),
  },
  ...{ needs: texts, read: texts, write: texts, prohibited: texts, verify: texts, staleIf: texts, resources: texts },
});

const nodeResult = z.object({
  outcome: z.enum(['passed', 'failed', 'rejected']),
  reason: text,
  report: number.optional(),
  digest: text,
  change: z.object({ sha: text, start: text, base: text, digest: text }).optional(),
  proposals: texts,
});

const node = conversationSchema.extend({
  spec: nodeSpec,
  digest: text,
  after: texts,
  staleAt: text.optional(),
  inputs: text.optional(),
  start: z.object({ sha: text, conflicts: texts, visible: texts.optional() }).optional(),
  followsBase: flag,
  strays: number,
  result: nodeResult.optional(),
  stoppedBy: text.optional(),
  definedAt: number,
  approval: z.object({ by: text, used: flag }).optional(),
  begun: text.optional(),
  mends: flag,
  judged: text.optional(),
  notes: texts.optional(),
  sent: number.optional(),
});

const graph = z.object({
  task: text,
  instructions: text,
  nodes: z.array(node),
  bounds: texts.optional(),
  drawn: z.array(nodeSpec.pick({ id: true, read: true, write: true })).optional(),
  consulted: z.object({ times: number, about: text }),
  fanIn: number.optional(),
  integrated: flag,
  acceptance: z.object({ about: text, isGiven: flag }).optional(),
  hasSpecialist: flag,
  span: z
    .object({ since: number, firstSession: number, until: number.optional(), lastSession: number.optional() })
    .optional(),
  repair: text.optional(),
  merged: z.object({ at: number, lastComment: number, hasFailed: flag }).optional(),
});

const challengeReview = conversationSchema.extend({
  sha: text,
  baseSha: text,
  provider: z.object({ class: text, name: text }),
  agent: text.optional(),
  result: number.optional(),
  findings: number.optional(),
});
const challenge = challengeReview.extend({ recheck: challengeReview.optional(), raisedAt: number.optional() });

const planVersion = z.object({
  version: number,
  result: number,
  paths: texts,
  challenge: z.object({ by: text, result: number }).optional(),
});
const workPlan = z.discriminatedUnion('state', [
  z.object({ state: z.literal('drafting'), version: number.optional() }),
  planVersion.extend({
    state: z.literal('drafted'),
    review: conversationSchema.extend({ agent: text, result: number.optional() }).optional(),
  }),
  planVersion.extend({ state: z.literal('proposed'), comment: number }),
  planVersion.extend({ state: z.literal('approved'), by: text }),
]);

export const featureFields = {
  plan: workPlan.optional(),
  answer: z.object({ result: number, isPosted: flag }).optional(),
  labels: texts.optional(),
  unreadGraph: text.optional(),
  mode: z.object({ name: z.enum(['LINEAR', 'WORK_GRAPH']), reason: text }).optional(),
  graph: graph.optional(),
  resources: texts.optional(),
  challenge: challenge.optional(),
  route: z.object({ name: z.enum(['routine', 'material']), reasons: texts }).optional(),
  outcomePlanAsked: flag,
};

const recorded = z.object({ by: text, at: text, from: z.enum(['issue', 'coordinator', 'revision']) });
const plan = z.discriminatedUnion('version', [
  recorded.extend({ version: z.literal(1), text }),
  recorded.extend({ version: z.literal(2), terms: intentSchema.shape.draft.extend({ owner: text }) }),
]);

const evidence = z.object({
  class: z.enum(EVIDENCE_CLASSES),
  result: z.enum(['success', 'failure']),
  events: number.optional(),
  note: text,
  by: text,
  at: text,
  outdated: flag,
});

export const outcomeSchema = z.object({
  round: number,
  intent: intentSchema.partial(),
  plans: z.array(plan),
  prevention: reproductionSchema.optional(),
  delivered: z.object({ at: text, headSha: text }).optional(),
  evidence: z.array(evidence),
  deferred: deferredSchema,
  asked: z.object({ id: text, class: z.enum(EVIDENCE_CLASSES), scope: text.optional(), by: text }).optional(),
  handoff: text.optional(),
  note: text.optional(),
});

export const providerCallSchema = z.object({
  provider: text,
  class: z.enum(PROVIDER_CLASSES).optional(),
  capability: z.enum(CAPABILITY_NAMES),
  scope: text,
  digests: z.object({ manifest: text, implementation: text }).optional(),
  idempotencyKey: text.optional(),
  startedAt: text,
  endedAt: text,
  outcome: z.enum(['done', 'refused', 'failed', 'unknown']),
});
