import { z } from 'zod';
import { LOGIN, OUTCOME_BLOCK, type OutcomePlanBlock } from '../core/contract/outcome.ts';
import { findFenced } from '../core/fenced.ts';
import { oneLine } from '../core/wording/text.ts';
import { duration, section } from './fields.ts';
import { parseYaml } from './yaml-file.ts';

export const MAX_PLAN_CHARACTERS = 8000;
const MAX_TERM = 1000;
const LONGEST_WINDOW_MS = 3650 * 86_400_000;

function term(expected: string): z.ZodType<string, string> {
  return z
    .string({
      error: ({ input }) => (input === undefined ? `is required: ${expected}` : `expected ${expected}, as text`),
    })
    .trim()
    .min(1, `must not be empty: ${expected}`)
    .max(MAX_TERM, `may have at most ${MAX_TERM} characters`)
    .transform((text) => oneLine(text, MAX_TERM));
}

/** All the terms but the owner, which for the coordinator's draft is the approver. */
export const DRAFT_TERMS = {
  window: term('a finite time, such as 14d').pipe(
    duration.pipe(z.number().max(LONGEST_WINDOW_MS, 'must be at most 3650d')),
  ),
  success: term('what counts as success'),
  failure: term('what counts as failure'),
  if_unavailable: term('exactly one action for when there is no evidence'),
};

const planSchema = section({
  version: z.literal(2, 'must be 2, or 1 for a plan that is only kept as written'),
  owner: term("one person's GitHub login")
    .transform((login) => login.replace(/^@/, ''))
    .refine((login) => LOGIN.test(login), "expected one person's GitHub login"),
  ...DRAFT_TERMS,
});

const firstVersion = z.looseObject({ version: z.literal([1, '1']) });

/** A plan in YAML. Each problem names its field. */
export function parseOutcomePlan(file: string, source: string): OutcomePlanBlock {
  if (source.length > MAX_PLAN_CHARACTERS)
    return { problems: [`${file}: has more than ${MAX_PLAN_CHARACTERS} characters`] };
  if ('value' in parseYaml(file, source, firstVersion, [])) return { value: { version: 1, text: source } };
  const parsed = parseYaml(file, source, planSchema);
  if ('problems' in parsed) return parsed;
  const { version, ...terms } = parsed.value;
  if (terms.success.toLowerCase() !== terms.failure.toLowerCase()) return { value: { version, terms } };
  return { problems: [`${file}: failure: must differ from success`] };
}

/** The plan in an Issue or a comment. Undefined when there is none. */
export function parseOutcomePlanBlock(markdown: string): OutcomePlanBlock | undefined {
  const [block, second] = findFenced(markdown, OUTCOME_BLOCK);
  if (second) return { problems: [`there is more than one ${OUTCOME_BLOCK} block`] };
  return block && parseOutcomePlan(OUTCOME_BLOCK, block.content);
}

/** A plan that an operator gives: in YAML, or as a block in Markdown. */
export function parseGivenPlan(text: string): OutcomePlanBlock {
  return parseOutcomePlanBlock(text) ?? parseOutcomePlan('plan', text);
}
