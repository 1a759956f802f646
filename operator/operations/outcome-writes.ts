import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { parseGivenPlan } from '../../config/outcome-plan.ts';
import { EVIDENCE_CLASSES, lastDelivered, outcomeOf } from '../../core/contract/outcome.ts';
import type { OutcomeCommand } from '../../core/contract/outcome-commands.ts';
import { VERDICTS } from '../../core/contract/reading.ts';
import { issueName } from '../../core/names.ts';
import { timingOf } from '../../core/step.ts';
import { outcomeCheck, outcomeView, roundField, viewOutcome } from './contract.ts';
import { issueField } from './fields.ts';
import { findRecord } from './find-issue.ts';
import { type Context, OperationError, operation } from './operation.ts';

const output = outcomeView.extend({ message: z.string() });

const DONE: Record<OutcomeCommand['name'], string> = {
  record: 'the evidence is recorded',
  observe: 'a provider is being asked',
  revise: 'the plan is revised',
  defer: 'the improvement is noted',
  show: '',
};

async function carryOut(
  context: Context,
  { issue, round }: { issue: string; round?: number | undefined },
  command: OutcomeCommand,
  by: string,
): Promise<z.output<typeof output>> {
  const speaker = { id: randomUUID(), by, at: new Date().toISOString(), isOperator: true, round };
  const event = { type: 'outcome-commanded', command, speaker } as const;
  const { record, stale } = await context.records.apply(await findRecord(context, issue), event);
  if (stale) throw new OperationError(409, stale);
  const { repoId, repo, number } = record;
  await wakeIssue(context.temporal, { repoId, repo, number }, timingOf(context.config), 'API outcome command');
  const outcome = 'class' in command ? lastDelivered(record, round) : outcomeOf(record);
  return { ...viewOutcome(record, outcome), message: `${issueName(record)}: ${DONE[command.name]}.` };
}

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
    round: roundField,
  }),
  output,
  positional: ['issue'],
  example: "'acme/shop#12' --class product --result met --events 5200 --note 'Errors are at 0.04%'",
  tool: {},
  handle(context, { class: kind, result, events, note, scope, ...which }, by) {
    const command: OutcomeCommand =
      result === 'observe'
        ? { name: 'observe', class: kind, scope }
        : { name: 'record', class: kind, verdict: result, events, note: context.redactor.scrub(note) };
    return carryOut(context, which, command, by);
  },
});

export const outcomeRevise = operation({
  name: 'outcome revise',
  summary: "replace an Issue's outcome plan; evidence for other criteria then no longer counts",
  scope: 'write',
  input: z.strictObject({ issue: issueField, ...outcomeCheck.input.shape }),
  output,
  positional: ['issue', 'plan'],
  fromFile: 'plan',
  example: "'acme/shop#12' plan.yaml",
  tool: { destructive: true, idempotent: true },
  handle: (context, { issue, plan }, by) =>
    carryOut(context, { issue }, { name: 'revise', plan: parseGivenPlan(context.redactor.scrub(plan)) }, by),
});

export const outcomeDefer = operation({
  name: 'outcome defer',
  summary: 'note an improvement that is not made now; nothing is scheduled for it',
  scope: 'write',
  input: z.strictObject({
    issue: issueField,
    improvement: z.string().max(250).describe('what could be better'),
    when: z.string().max(150).describe('the event on which it is revisited'),
  }),
  output,
  positional: ['issue', 'improvement'],
  example: "'acme/shop#12' 'Cache the totals' --when 'the next slow checkout'",
  tool: { idempotent: true },
  handle(context, { issue, improvement, when }, by) {
    const [what = '', revisitOn = ''] = [improvement, when].map((text) => context.redactor.scrub(text));
    return carryOut(context, { issue }, { name: 'defer', improvement: what, revisitOn }, by);
  },
});
