// What a person needs in order to decide, in the words of Control's comments.

import { pick } from 'es-toolkit';
import { z } from 'zod';
import { readAgentWords, readPlanText, readResult } from '../../adapters/store/results.ts';
import { keptMessagesOf } from '../../core/issue/participants.ts';
import { type IssueRecord, isActive } from '../../core/issue/record.ts';
import { keys } from '../../core/store-keys.ts';
import { aboutTheWork } from '../../core/wording/comments.ts';
import { outcomeSections } from '../../core/wording/contract.ts';
import { evidenceOnPage } from '../../core/wording/evidence.ts';
import { planBody } from '../../core/wording/plan.ts';
import { paragraphs } from '../../core/wording/text.ts';
import type { Context } from './operation.ts';

const markdown = z.string().nullable();

export const detailsSchema = z.object({
  blocker: z
    .object({ kind: z.string(), reason: z.string(), output: z.string().optional(), agentSays: z.string().optional() })
    .nullable()
    .describe("what holds the work, with a command's output or the agent's words"),
  question: markdown.describe("the agent's, in full, while it waits for an answer"),
  answer: markdown.describe("the agent's, when it was only asked a question"),
  plan: z
    .object({ version: z.number(), state: z.string(), text: z.string() })
    .nullable()
    .describe('in full, as Markdown'),
  evidence: markdown.describe('what Control saw of the newest commit that it checked, as Markdown'),
  notes: markdown.describe('what else the status comment says of the work, as Markdown'),
  kept: z
    .array(z.object({ by: z.string(), node: z.string().optional(), text: z.string() }))
    .describe('the messages that the agent has not had yet'),
});

type Details = z.output<typeof detailsSchema>;

export async function detailsOf(context: Context, record: IssueRecord): Promise<Details> {
  const { run, work } = record;
  const blocker = isActive(record) ? work.blocker : undefined;
  const words = blocker?.result === undefined ? undefined : await readAgentWords(context, record, blocker.result);
  const isQuestion = blocker?.kind === 'question';
  const verdict = work.change.verdict?.rejection ? undefined : (work.change.verdict ?? work.delivery.verdict);
  const kept = keptMessagesOf(record).map(async ({ id, by, node }) => {
    return { by, node, text: (await context.store.read(keys.message(record, id))) ?? '' };
  });
  return {
    blocker: blocker
      ? { ...pick(blocker, ['kind', 'reason', 'output']), agentSays: isQuestion ? undefined : words }
      : null,
    question: (isQuestion && words) || null,
    answer: (work.answer && (await readResult(context, record, work.answer.result))?.summary) || null,
    plan: await planOf(context, record),
    evidence: verdict ? evidenceOnPage(record, verdict) : null,
    notes:
      paragraphs(
        aboutTheWork(record, { drawsGraph: false }),
        run.cause === 'merged' && outcomeSections(record, Date.now()),
      ) || null,
    kept: await Promise.all(kept),
  };
}

async function planOf(context: Context, record: IssueRecord): Promise<Details['plan']> {
  const { plan } = record.work;
  if (!plan || plan.state === 'drafting') return null;
  const { version, state, challenge } = plan;
  const found = challenge && (await readResult(context, record, challenge.result));
  const review = challenge && found && { by: challenge.by, summary: found.summary, findings: found.findings ?? [] };
  return { version, state, text: planBody(plan, await readPlanText(context, record, plan.result), review) };
}
