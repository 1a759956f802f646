import { pickBy } from 'es-toolkit';
import { z } from 'zod';
import type { Deferred, Intent } from '../core/contract/outcome.ts';
import { oneLine } from '../core/wording/text.ts';
import { DRAFT_TERMS } from './outcome-plan.ts';

const MAX_LINE = 300;
const MAX_COMMAND = 1000;

export const words = (description: string): z.ZodType<string | null | undefined> =>
  z.string().nullish().describe(description);
export const list = (description: string): z.ZodType<string[] | null | undefined> =>
  z.array(z.string()).nullish().describe(description);

/** The fields in which the coordinator says what its work is for. */
export const intentFields = {
  goal: words('What the Issue is to achieve, in one sentence.'),
  constraints: list('What must stay true meanwhile.'),
  bet: words('What this change is expected to achieve.'),
  next_bet: words('What might be worth trying next. Nothing is started for it.'),
  deferred: z
    .array(z.object({ improvement: z.string(), revisit_on: z.string().describe('The event on which to look again.') }))
    .nullish(),
  reproduction: z
    .object({
      command: z.string(),
      files: z.array(z.string()).describe('The new or changed test files that it needs.'),
    })
    .nullish()
    .describe('A command that fails without your fix and passes with it. Control runs it on both.'),
  outcome_plan: z
    .object({
      window: z.string().describe('How long after the merge the decision is due, such as 14d.'),
      success: z.string(),
      failure: z.string(),
      if_unavailable: z.string().describe('Exactly one action for when there is no evidence by then.'),
    })
    .nullish()
    .describe('Only for a change that is large or risky, or when you are asked for one.'),
};

/** An agent that writes "2 weeks" has given a window, and should not be asked again. */
function inDays(window: unknown): unknown {
  const [, count, unit] = /^(\d+) ?(d|w)(?:ays?|eeks?)?$/i.exec(String(window).trim()) ?? [];
  return count ? `${Number(count) * (unit?.toLowerCase() === 'w' ? 7 : 1)}d` : window;
}

const draftSchema = z
  .object({ ...DRAFT_TERMS, window: z.preprocess(inDays, DRAFT_TERMS.window) })
  .refine(({ success, failure }) => success !== failure);

/** Only what was given and is usable: none of it is worth failing a finished session for. */
export function readIntent(given: z.output<z.ZodObject<typeof intentFields>>): Intent & { deferred?: Deferred[] } {
  const line = (text: string | null | undefined): string => oneLine(text ?? '', MAX_LINE);
  const some = <Entry>(entries: Entry[] | undefined): Entry[] | undefined => (entries?.length ? entries : undefined);
  const { command = '', files = [] } = given.reproduction ?? {};
  const isRunnable = command.trim() !== '' && command.length <= MAX_COMMAND;
  const intent = {
    goal: line(given.goal),
    constraints: some(given.constraints?.slice(0, 5).map(line).filter(Boolean)),
    bet: line(given.bet),
    nextBet: line(given.next_bet),
    deferred: some(given.deferred?.map(({ improvement, revisit_on }) => ({ improvement, revisitOn: revisit_on }))),
    reproduction: isRunnable ? { command, files: files.slice(0, 20).map(line) } : undefined,
    draft: draftSchema.safeParse(given.outcome_plan).data,
  };
  return pickBy(intent, Boolean);
}
