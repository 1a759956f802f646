// Runs the tests that a change adds on the base's source.

import { posix } from 'node:path';
import { maxBy } from 'es-toolkit';
import type { ChangedFile } from '../../adapters/check-files/sort-changes.ts';
import type { Test } from '../../core/evidence/compare-tests.ts';
import { isRealExit } from '../../core/evidence/runner-output.ts';
import type { NewTests } from '../../core/issue/state.ts';
import { type CheckContext, checkBase } from '../checks.ts';
import { type CommandResult, runAndRead } from './run.ts';
import { listOf, type Subject, undo } from './subject.ts';

export async function tryNewTests(ctx: CheckContext, subject: Subject): Promise<NewTests | undefined> {
  const { commands, files } = subject;
  const tests = listOf(
    ctx,
    subject.tests.added.map(({ path }) => path),
  );
  if (!tests) return undefined;
  if (commands.length === 0) return { result: 'not-run', tests };

  // The tests keep the change's dependencies and settings, which they may need.
  const source = files.filter(({ kind }) => kind === 'source');
  const results = source.length > 0 ? await runWithout(ctx, subject, source) : undefined;
  if (results && !allPass(results)) {
    // The last first, as tests tend to come after a linter, which may only miss a new function.
    for (const [index, result] of [...results.entries()].reverse())
      if (await failsForNewTests(ctx, subject, result, index))
        return { result: 'failed-before', tests, command: result.check.command };
    return { result: 'unclear', tests };
  }

  // Those may also be the fix.
  const rest = files.filter(({ kind, path }) => kind !== 'test' && !tests.paths.includes(path));
  const isSame = rest.length === source.length;
  return { result: isSame || allPass(await runWithout(ctx, subject, rest)) ? 'passed-before' : 'unclear', tests };
}

async function runWithout(
  ctx: CheckContext,
  { sha, commands }: Subject,
  files: ChangedFile[],
): Promise<CommandResult[]> {
  return (await runAndRead(ctx, await undo(ctx, sha, files), commands, { keepsGoing: true })).results;
}

function allPass(results: CommandResult[]): boolean {
  return results.length > 0 && results.every(({ check }) => check.passed);
}

async function failsForNewTests(
  ctx: CheckContext,
  subject: Subject,
  result: CommandResult,
  index: number,
): Promise<boolean> {
  const { fork, commands, files, tests } = subject;
  const { added, kept } = tests;
  if (!isRealExit(result.check.outcome)) return false;
  const onBase = await checkBase(ctx, fork, commands.slice(0, index + 1));
  if (!onBase) return false;
  const longestFirst = [...added, ...kept].filter(({ name }) => name).toSorted((a, b) => b.name.length - a.name.length);
  const named = result.failures.flatMap((line) => longestFirst.find((test) => line.includes(fixedPartOf(test))) ?? []);
  const isNew = (test: Test): boolean =>
    added.includes(test) && (onBase.passed || !onBase.output.includes(fixedPartOf(test)));
  if (named.length > 0) return named.some(isNew);

  // No test has run in a file that cannot be loaded, and a plain script names none.
  const names = added.map(({ path }) => posix.basename(path)).filter((name) => !onBase.output.includes(name));
  if (result.failures.some((line) => names.some((name) => line.includes(name)))) return true;
  if (!onBase.passed) return false;
  // Another of the change's files can be the cause, such as a Makefile that lists a new source.
  const undone = files.filter(({ kind, path }) => kind === 'source' || added.some((test) => test.path === path));
  return undone.length === files.length || (await runWithout(ctx, subject, undone))[index]?.check.passed === true;
}

/** A title can have placeholders, such as `%s` and `$total`. */
function fixedPartOf({ name }: Test): string {
  return maxBy(name.split(/%\w|\$\{[^}]*\}|\$\w+|\\/), (part) => part.length)?.trim() || name;
}
