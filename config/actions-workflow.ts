import { mapValues, uniq } from 'es-toolkit';
import { parse } from 'yaml';
import { z } from 'zod';
import type { Trigger, Workflow } from '../core/ci-secrets/exposure.ts';
import { ALL_SECRETS, secretsIn } from '../core/ci-secrets/expressions.ts';
import { patternOf } from '../core/ci-secrets/filters.ts';

const word = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const words = z.union([word.transform((only) => [only]), z.array(word)]);
const optionalWords = words.nullish().transform((all) => all ?? undefined);

const trigger = z.object({
  branches: optionalWords,
  'branches-ignore': optionalWords,
  tags: optionalWords,
  'tags-ignore': optionalWords,
  paths: optionalWords,
  'paths-ignore': optionalWords,
  types: optionalWords,
  workflows: optionalWords,
  secrets: z.record(z.string(), z.unknown()).nullish(),
});

const events = z.union([
  words.transform((names) => Object.fromEntries(names.map((name) => [name, trigger.parse({})]))),
  z.record(
    z.string(),
    // A schedule is a list.
    z.preprocess((given) => (given === null || Array.isArray(given) ? {} : given), trigger),
  ),
]);

const job = z.object({
  uses: z.string().optional(),
  secrets: z.unknown().optional(),
  environment: z.unknown().optional(),
});
const workflow = z.object({ name: word.nullish(), on: events, jobs: z.record(z.string(), job) });

/** What decides whether a workflow of GitHub Actions starts, and which secrets it gets. Undefined if that is unclear. */
export function parseWorkflow(source: string): Workflow | undefined {
  try {
    // A file whose every line is a comment starts nothing.
    const document: unknown = parse(source, { merge: true, logLevel: 'error' }) ?? { on: [], jobs: {} };
    const { name, on, jobs: byId } = workflow.parse(document);
    const jobs = Object.values(byId);
    const inherits = jobs.some(({ secrets }) => typeof secrets === 'string');
    // An environment's secret takes the place of one that the caller passes.
    const passed = jobs.some(({ environment }) => environment) ? [] : Object.keys(on.workflow_call?.secrets ?? {});
    return {
      name: name ?? undefined,
      on: mapValues(on, triggerOf),
      secrets: uniq([...stringsIn(document).flatMap(secretsIn), ...(inherits ? [ALL_SECRETS] : [])]),
      passed: passed.map((secret) => secret.toUpperCase()),
      calls: jobs.flatMap(({ uses }) => uses ?? []),
    };
  } catch {
    return undefined;
  }
}

/** Throws if a pattern is not valid. */
function triggerOf(given: z.output<typeof trigger>): Trigger {
  const branches = { only: given.branches, ignore: given['branches-ignore'] };
  const paths = { only: given.paths, ignore: given['paths-ignore'] };
  const { types, workflows } = given;
  const wildNames = workflows?.filter((name) => name.includes('*'));
  for (const patterns of [...Object.values(branches), ...Object.values(paths), wildNames]) patterns?.forEach(patternOf);
  return { branches, paths, filtersTags: Boolean(given.tags ?? given['tags-ignore']), types, workflows };
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([key, inner]) =>
    // A condition is an expression even without its braces.
    key === 'if' && typeof inner === 'string' && !inner.includes('${{') ? `\${{${inner}}}` : [key, ...stringsIn(inner)],
  );
}
