import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { hintIssue } from '../adapters/temporal/signals.ts';
import { parsePlan, parsePlanBlock } from '../config/outcome-plan.ts';
import { EVIDENCE_CLASSES, emptyOutcome, lastDelivered, outcomeOf, type Plan } from '../core/contract/outcome.ts';
import { commandOutcome, type OutcomeCommand } from '../core/contract/outcome-commands.ts';
import { EVIDENCE_STATES, readOutcome, VERDICTS } from '../core/contract/reading.ts';
import { issueName } from '../core/names.ts';
import type { IssueRecord } from '../core/record/record.ts';
import { challengerOf } from '../core/wording/contract.ts';
import { formatDuration } from '../core/wording/text.ts';
import { timingOf } from '../core/workflow-inputs.ts';
import { issueField } from './fields.ts';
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
    const known = record.work?.route;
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

function viewPlan(plan: Plan): z.output<typeof planView> {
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
    const parsed = parsePlanBlock(plan) ?? parsePlan('plan', plan);
    if ('problems' in parsed) return { valid: false, problems: parsed.problems, plan: null };
    return { valid: true, problems: [], plan: viewPlan(parsed.value) };
  },
});

const standing = z.object({ state: z.enum(EVIDENCE_STATES), detail: z.string() });

const outcomeView = z.object({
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
  deferred: z.array(z.object({ improvement: z.string(), revisitOn: z.string() })),
});

function viewOutcome(record: IssueRecord, outcome = emptyOutcome(0)): z.output<typeof outcomeView> {
  const { intent, plans, delivered, deferred, asked, handoff = null } = outcome;
  const { goal = null, constraints = [], bet = null, nextBet = null } = intent;
  const plan = plans.at(-1);
  const challenge = outcome === outcomeOf(record) ? record.work?.challenge : undefined;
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
  input: z.strictObject({ issue: issueField }),
  output: outcomeView,
  positional: ['issue'],
  example: "'acme/shop#12'",
  tool: {},
  async handle(context, { issue }) {
    const record = await findRecord(context, issue);
    return viewOutcome(record, lastDelivered(record) ?? outcomeOf(record));
  },
});

const RESULTS = [...Object.values(VERDICTS.recurrence), ...Object.values(VERDICTS.product)];

export const outcomeRecord = operation({
  name: 'outcome record',
  summary: 'record evidence of a merged change, or have an observe provider asked for it',
  scope: 'write',
  input: z.strictObject({
    issue: issueField,
    class: z.enum(EVIDENCE_CLASSES).describe('recurrence or product'),
    result: z.enum([...RESULTS, 'observe']).describe(`${RESULTS.join(', ')}; or observe, to ask a provider`),
    events: z.coerce.number().int().min(0).optional().describe('how many eligible events there were; 0 is no success'),
    note: z.string().max(500).default('').describe('what was seen, and where'),
    scope: z.string().max(100).optional().describe("with observe: the provider's scope"),
  }),
  output: outcomeView.extend({ message: z.string() }),
  positional: ['issue'],
  example: "'acme/shop#12' --class product --result met --events 5200 --note 'Errors are at 0.04%'",
  tool: {},
  async handle(context, { issue, class: kind, result, events, note, scope }, by) {
    const command: OutcomeCommand =
      result === 'observe'
        ? { name: 'observe', class: kind, scope }
        : { name: 'record', class: kind, verdict: result, events, note: context.redactor.scrub(note) };
    const speaker = { id: randomUUID(), by, at: new Date().toISOString(), isOperator: true };
    const record = await context.records.update(await findRecord(context, issue), (current) => {
      const refusal = commandOutcome(current, command, speaker);
      if (refusal) throw new OperationError(409, refusal);
    });
    const { repoId, repo, number } = record;
    await hintIssue(context.temporal, { repoId, repo, number }, timingOf(context.config));
    const message = `${issueName(record)}: ${result === 'observe' ? 'a provider is being asked' : 'the evidence is recorded'}.`;
    return { ...viewOutcome(record, lastDelivered(record)), message };
  },
});
