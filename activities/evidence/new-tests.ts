// Runs the tests that a change adds on the base's source.

import { posix } from 'node:path';
import { maxBy } from 'es-toolkit';
import type { Test } from '../../core/evidence/compare-tests.ts';
import { isRealExit } from '../../core/evidence/runner-output.ts';
import type { NewTests } from '../../core/issue/state.ts';
import { type CheckContext, checkBase } from '../checks.ts';
import { type CommandResult, runAndRead } from './run.ts';
import { listOf, type Subject, undo } from './subject.ts';

export async function tryNewTests(ctx: CheckContext, subject: Subject): Promise<NewTests | undefined> {
  const { sha, commands, files } = subject;
  const tests = listOf(
    ctx,
    subject.tests.added.map(({ path }) => path),
  );
  if (!tests) return undefined;
  if (commands.length === 0) return { result: 'not-run', tests };

  // The tests may need a new dependency. Where nothing else has changed, that is the fix.
  const source = files.filter(({ kind }) => kind === 'source');
  const fix = source.length > 0 ? source : files.filter(({ kind }) => kind === 'dependencies');
  if (fix.length === 0) return { result: 'passed-before', tests };
  const { results } = await runAndRead(ctx, await undo(ctx, sha, fix), commands, true);
  if (results.length > 0 && results.every(({ check }) => check.passed)) return { result: 'passed-before', tests };

  // The last first, as tests tend to come after a linter, which may only miss a new function.
  for (const [index, result] of [...results.entries()].reverse())
    if (await failsForNewTests(ctx, subject, result, commands.slice(0, index + 1)))
      return { result: 'failed-before', tests, command: result.check.command };
  return { result: 'unclear', tests };
}

async function failsForNewTests(
  ctx: CheckContext,
  subject: Subject,
  result: CommandResult,
  commands: string[],
): Promise<boolean> {
  const { added, kept } = subject.tests;
  if (!isRealExit(result.check.outcome)) return false;
  const onBase = await checkBase(ctx, subject.fork, commands);
  if (!onBase) return false;
  const longestFirst = [...added, ...kept].filter(({ name }) => name).toSorted((a, b) => b.name.length - a.name.length);
  const named = result.failures.flatMap((line) => longestFirst.find((test) => line.includes(fixedPartOf(test))) ?? []);
  const isNew = (test: Test): boolean =>
    added.includes(test) && (onBase.passed || !onBase.output.includes(fixedPartOf(test)));
  if (named.length > 0) return named.some(isNew);

  // No test has run in a file that cannot be loaded, and a plain script names none.
  const isInNewFile = ({ path }: Test): boolean =>
    result.failures.some((line) => line.includes(posix.basename(path))) &&
    !onBase.output.includes(posix.basename(path));
  return onBase.passed || added.some(isInNewFile);
}

/** A title can have placeholders, such as `%s` and `$total`. */
function fixedPartOf({ name }: Test): string {
  return maxBy(name.split(/%\w|\$\{[^}]*\}|\$\w+|\\/), (part) => part.length)?.trim() || name;
}
