import { z } from 'zod';

const ISSUE_NAME = /^([\w.-]+\/[\w.-]+)#([1-9]\d{0,9})$/;
const ISSUE_URL =
  /^https?:\/\/[^/\s]+\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/([1-9]\d{0,9})(?:\/(?:files|commits|checks)?)?(?:[?#]\S*)?$/;

export function parseIssueName(text: string): { repo: string; number: number } | undefined {
  const [, repo, number] = ISSUE_NAME.exec(text) ?? ISSUE_URL.exec(text) ?? [];
  return repo ? { repo, number: Number(number) } : undefined;
}

export const issueField = z
  .string()
  .trim()
  .max(500)
  .refine(parseIssueName, "expected owner/repo#12 or an Issue's URL")
  .describe("owner/repo#12, or the Issue's URL");

export const repoField = z
  .string()
  .trim()
  .regex(/^[\w.-]{1,100}\/[\w.-]{1,100}$/, 'expected OWNER/NAME')
  .describe('the repository, as OWNER/NAME');

const nameField = (most: number): z.ZodOptional<z.ZodString> => z.string().trim().toLowerCase().max(most).optional();
export const agentField = nameField(100).describe("one of the operator's agents, instead of the default");
export const nodeField = nameField(40).describe('only this node of its work graph');

export function textField(most: number): z.ZodString {
  return z.string().trim().min(1, 'must not be empty').max(most, `may have at most ${most} characters`);
}

/** Query strings and command lines have only text, hence the coercion. */
export function countField(most: number): z.ZodCoercedNumber {
  const expected = `expected a whole number from 1 to ${most}`;
  return z.coerce.number(expected).int(expected).min(1, expected).max(most, expected);
}

/** A command takes it as a flag with no value. */
export const flagField = z.union([z.boolean(), z.stringbool()], 'expected true or false');

export const acknowledgement = z.object({ message: z.string().describe('what was done, for a person') });
