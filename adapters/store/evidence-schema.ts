import { z } from 'zod';
import { number, text, texts } from './fields.ts';

export const fileList = z.object({ paths: texts, total: number });

export const checkSchema = z.object({
  stage: z.enum(['checkout', 'install', 'setup', 'service', 'verify']),
  command: text,
  outcome: text,
  passed: z.boolean(),
});

export const reproductionSchema = z.object({
  command: text,
  baseSha: text,
  headSha: text,
  onBase: text,
  onHead: text,
  proven: z.boolean(),
});

const baseChecks = z.discriminatedUnion('result', [
  z.object({ result: z.literal('untouched') }),
  z.object({ result: z.literal(['passed', 'not-run']), changed: fileList }),
  z.object({
    result: z.literal('weakened'),
    changed: fileList,
    failure: z.object({ check: checkSchema, output: text }).optional(),
    removed: fileList.optional(),
    skipped: fileList.optional(),
    fewer: z.object({ command: text, before: number, after: number }).optional(),
    ignoresTests: text.optional(),
    reason: text.optional(),
  }),
]);

const newTests = z.discriminatedUnion('result', [
  z.object({ result: z.literal('failed-before'), tests: fileList, command: text }),
  z.object({ result: z.literal(['passed-before', 'unclear', 'not-run']), tests: fileList }),
]);

export const examinationSchema = z.object({
  baseChecks: baseChecks.describe("how it fares with the base's tests and definitions of the checks"),
  newTests: newTests.optional().describe("how the tests that it adds end on the base's source"),
  reproduction: reproductionSchema.optional(),
  dependencies: fileList.optional().describe('those that it adds'),
});

export const evidenceSchema = examinationSchema.extend({
  sha: text,
  checks: z.array(checkSchema),
  allowedPaths: z.array(z.object({ path: text, by: text })),
  costUsd: number.nullable(),
});

export const checkReport = z.object({
  outcome: z.enum(['passed', 'failed', 'running', 'unfinished', 'none', 'unreadable']),
  checks: z.array(z.object({ name: text, state: z.enum(['passed', 'failed', 'cancelled', 'running']) })),
  total: number,
});
