import type { ErrorCode, YAMLError } from 'yaml';
import type { z } from 'zod';
import { oddCharacterIn } from './yaml-mistakes.ts';

const QUOTE_IT = 'put quotes around a value that holds ": " or starts with a sign such as @, %, [ or {';
const MISALIGNED = `the indentation does not line up with the lines around it, or a space is missing after "-" or ":"`;

const SYNTAX: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: 'is indented with a tab; use spaces',
  DUPLICATE_KEY: 'this key is given twice; merge the two',
  BAD_DQ_ESCAPE: 'in double quotes a \\ starts an escape; use single quotes, and write folders with /',
  BAD_SCALAR_START: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: `the next line is indented too far, or a value needs quotes because it holds ": "`,
  MULTILINE_IMPLICIT_KEY: MISALIGNED,
};

/** The cause of a syntax error, in words for someone who does not know YAML's grammar. */
export function describeSyntaxError({ code, message }: YAMLError, line: string): string {
  if (line.trim().startsWith('```')) return 'remove this line: the ``` marks belong to Markdown';
  if (/^(<{7}|={7}|>{7})/.test(line)) return "is one of git's conflict markers; finish the merge";
  return oddCharacterIn(line) ?? SYNTAX[code] ?? `${message}; check the indentation, the brackets and the quotes`;
}

const EXPECTED: Record<string, string> = {
  string: 'expected text; put quotes around it',
  boolean: 'expected true or false',
  number: 'expected a number',
  int: 'expected a whole number',
  array: 'expected a list, such as [a, b]',
  object: 'expected lines of the form "key: value", with a space after the colon',
  record: 'expected lines of the form "name: value", with a space after the colon',
};

/** For a field that has no message of its own. */
export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.input === null) return 'is empty; fill it in or remove it';
  return issue.expected === 'string' && Array.isArray(issue.input)
    ? 'expected one value, not a list'
    : EXPECTED[issue.expected];
}
