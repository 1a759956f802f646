import { z } from 'zod';
import { deferredSchema } from '../../adapters/store/result-schema.ts';
import { parseGivenPlan } from '../../config/outcome-plan.ts';
import { emptyOutcome, lastDelivered, type OutcomePlan, outcomeOf } from '../../core/contract/outcome.ts';
import { EVIDENCE_STATES, readOutcome } from '../../core/contract/reading.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { issueName } from '../../core/names.ts';
import { challengerOf } from '../../core/wording/challenge.ts';
import { formatDuration } from '../../core/wording/text.ts';
import { countField, issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { OperationError, operation } from './operation.ts';

export const route = operation({
  name: 'route',
  summary: "say whether an Issue's change is routine or material, and why",
  scope: 'read',
  input: z.strictObject({ issue: issueField }),
  output: z.object({
    issue: z.string(),
    route: z.enum(['routine', 'material']),
    reasons: z.array(z.string()),
    provisional: z.boolean().describe('no change has passed verification yet'),
  }),
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, { issue }) {
    const record = await findRecord(context, issue);
    const known = record.work.route;
    const { name, reasons } = known ?? { name: 'material', reasons: ['There is no verified change to read yet.'] };
    return { issue: issueName(record), route: name, reasons, provisional: !known };
  },
});

const planView = z.object({
  version: z.number(),
  owner: z.string().optional(),
  window: z.string().optional(),
  success: z.string().optional(),
  failure: z.string().optional(),
  if_unavailable: z.string().optional(),
  text: z.string().optional().describe('version 1, as written'),
});

function viewPlan(plan: OutcomePlan): z.output<typeof planView> {
  if (plan.version === 1) return { version: 1, text: plan.text };
  return { version: 2, ...plan.terms, window: formatDuration(plan.terms.window) };
}

export const outcomeCheck = operation({
  name: 'outcome check',
  summary: 'name each missing or invalid field of an outcome plan; nothing is recorded or scheduled',
  scope: 'read',
  posts: true,
  standalone: true,
  input: z.strictObject({
    plan: z.string().max(65_536).describe('the plan in YAML, or Markdown with a control-outcome block'),
  }),
  output: z.object({ valid: z.boolean(), problems: z.array(z.string()), plan: planView.nullable() }),
  positional: ['plan'],
  fromFile: 'plan',
  example: 'plan.yaml',
  isFailure: ({ valid }) => !valid,
  tool: {},
  async handle(_context, { plan }) {
    const parsed = parseGivenPlan(plan);
    if ('problems' in parsed) return { valid: false, problems: parsed.problems, plan: null };
    return { valid: true, problems: [], plan: viewPlan(parsed.value) };
  },
});

export const roundField = countField(1000)
  .optional()
  .describe("which of the Issue's pull requests, from 1; by default the last merged");

const standing = z.object({ state: z.enum(EVIDENCE_STATES), detail: z.string() });

export const outcomeView = z.object({
  issue: z.string(),
  goal: z.string().nullable(),
  constraints: z.array(z.string()),
  bet: z.string().nullable(),
  challenge: z.object({ sha: z.string(), by: z.string(), findings: z.number().nullable() }).nullable(),
  plan: planView.nullable(),
  revisions: z.number().describe('how often the plan has been revised'),
  mergedAt: z.string().nullable(),
  windowEnds: z.string().nullable(),
  prevention: standing,
  recurrence: standing,
  product: standing,
  action: z.string().nullable().describe("the plan's action, once evidence is unavailable"),
  observing: z.boolean().describe('a provider has been asked, and has not answered yet'),
  handoff: z.string().nullable().describe('why the provider that was asked gave no evidence'),
  nextBet: z.string().nullable(),
  deferred: deferredSchema,
});

export function viewOutcome(record: IssueRecord, outcome = emptyOutcome(0)): z.output<typeof outcomeView> {
  const { intent, plans, delivered, deferred, asked, handoff = null } = outcome;
  const { goal = null, constraints = [], bet = null, nextBet = null } = intent;
  const plan = plans.at(-1);
  const challenge = outcome === outcomeOf(record) ? record.work.challenge : undefined;
  return {
    ...{ issue: issueName(record), goal, constraints, bet, nextBet, deferred, handoff },
    ...readOutcome(outcome, Date.now()),
    challenge: challenge
      ? { sha: challenge.sha, by: challengerOf(challenge), findings: challenge.findings ?? null }
      : null,
    plan: plan ? viewPlan(plan) : null,
    revisions: Math.max(0, plans.length - 1),
    mergedAt: delivered?.at ?? null,
    observing: asked !== undefined,
  };
}

export const outcomeShow = operation({
  name: 'outcome show',
  summary: "show an Issue's goal, bet and outcome plan, and the three classes of evidence",
  scope: 'read',
  input: z.strictObject({ issue: issueField, round: roundField }),
  output: outcomeView,
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, { issue, round }) {
    const record = await findRecord(context, issue);
    const asked = record.outcomes.find((outcome) => outcome.round === round);
    if (round && !asked) throw new OperationError(404, `${issueName(record)} has no outcome of round ${round}.`);
    return viewOutcome(record, asked ?? lastDelivered(record) ?? outcomeOf(record));
  },
});
