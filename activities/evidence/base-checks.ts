// Judges a change by the base's tests and the base's definitions of the checks.

import type { ChangedFile } from '../../adapters/check-files/sort-changes.ts';
import { failureIn } from '../../adapters/workspaces/commands.ts';
import { commandOf } from '../../config/policy.ts';
import { hasGrown } from '../../core/evidence/compare-tests.ts';
import { isCode } from '../../core/evidence/test-files.ts';
import type { BaseChecks, WeakenedChecks } from '../../core/issue/state.ts';
import { isSameFailure } from '../../core/same-failure.ts';
import { clipStart } from '../../core/wording/text.ts';
import { type CheckContext, checkBase } from '../checks.ts';
import { type CommandResult, type ReadRun, runAndRead } from './run.ts';
import { listOf, type Subject, titleOf, undo } from './subject.ts';

type Weaknesses = Pick<WeakenedChecks, 'failure' | 'fewer' | 'ignoresTests'>;
type Failure = NonNullable<Weaknesses['failure']>;

const MAX_OUTPUT = 1500;
/** No language accepts it. */
const BROKEN_TEST = ')\n';

export async function judgeByBase(ctx: CheckContext, given: Subject): Promise<BaseChecks> {
  const files = given.files.filter(
    ({ kind, isInNewPackage }) => kind === 'definition' || (kind === 'test' && !isInNewPackage),
  );
  // New code among the tests counts too, as it can stub the runner for all the others.
  const suspects = files.filter((file) => !isNewTest(file) || isCode(file.path));
  const oldFirst = suspects.toSorted((a, b) => Number(isNewTest(a)) - Number(isNewTest(b)));
  const changed = listOf(
    ctx,
    oldFirst.map(({ path }) => path),
  );
  if (!changed) return { result: 'untouched' };

  const edits = files.filter((file) => !onlyAddsTests(file, given));
  const subject = edits.length > 0 ? await withEveryCommand(ctx, given) : given;
  const { commands, tests } = subject;
  const [removed, skipped] = [tests.removed, tests.skipped].map((list) => listOf(ctx, list.map(titleOf)));
  const seen = commands.length > 0 ? await runBaseChecks(ctx, subject, files, edits) : {};
  if (removed || skipped || Object.values(seen).some(Boolean))
    return { result: 'weakened', changed, removed, skipped, ...seen };
  if (files.every(isNewTest)) return { result: 'untouched' };
  if (commands.length > 0) return { result: 'passed', changed };
  return edits.length === 0 ? { result: 'untouched' } : { result: 'not-run', changed };
}

function isNewTest({ kind, isNew }: ChangedFile): boolean {
  return kind === 'test' && isNew;
}

function onlyAddsTests(file: ChangedFile, { tests }: Subject): boolean {
  if (file.kind !== 'test' || tests.edited.some(({ path }) => path === file.path)) return false;
  return file.isNew || hasGrown(file.before ?? '', file.after ?? '');
}

/** An edited check can belong to a command whose `paths` the change does not touch. One that fails anyway is left out. */
async function withEveryCommand(ctx: CheckContext, subject: Subject): Promise<Subject> {
  const all = ctx.base.policy.verify.map(commandOf);
  if (all.length === subject.commands.length) return subject;
  const { results } = await runAndRead(ctx, subject.sha, all, { keepsGoing: true });
  const commands = all.filter((command, index) => results[index]?.check.passed || subject.commands.includes(command));
  return { ...subject, commands, results: results.filter((_, index) => commands.includes(all[index] ?? '')) };
}

async function runBaseChecks(
  ctx: CheckContext,
  subject: Subject,
  files: ChangedFile[],
  edits: ChangedFile[],
): Promise<Weaknesses> {
  const { sha, commands, tests } = subject;
  const withBaseChecks = await undo(ctx, sha, files);
  const run = await runAndRead(ctx, withBaseChecks, commands, { keepsGoing: true });

  // A plain script names no test that fails, so there any failure counts.
  const isOnlyAdding = edits.length === 0 && tests.added.length > 0 && tests.added.every(({ name }) => name);
  let failure = isOnlyAdding ? await hiddenFailure(ctx, subject, run) : firstFailure(run, isRealFailure);
  // It only lacked the new tests, as for a threshold of coverage. With them it must pass, and without the other edits.
  if (!failure && failureIn(run) && edits.length > 0)
    failure = firstFailure(await runAndRead(ctx, await undo(ctx, sha, edits), commands), () => true);
  if (failure) return { failure };

  const fewer = findFewer(run.results, subject.results);
  if (fewer || !edits.some(({ kind }) => kind === 'definition')) return { fewer };
  return { ignoresTests: await findIgnoringCommand(ctx, subject, withBaseChecks) };
}

function isRealFailure({ lacksTests, failures }: CommandResult): boolean {
  return !lacksTests || failures.length > 0;
}

function firstFailure(run: ReadRun, counts: (result: CommandResult) => boolean): Failure | undefined {
  const check = failureIn(run);
  const found =
    check && check.stage !== 'verify'
      ? { check, output: run.output }
      : run.results.find((result) => !result.check.passed && counts(result));
  return found && { check: found.check, output: clipStart(found.output.trim(), MAX_OUTPUT) };
}

/**
 * For a change that only adds tests. A check may just miss them, as a search for unused code does. It is different when
 * an old test fails without them, or the base's own failure is still there.
 */
async function hiddenFailure(
  ctx: CheckContext,
  { fork, commands }: Subject,
  run: ReadRun,
): Promise<Failure | undefined> {
  for (const [index, result] of run.results.entries()) {
    if (result.check.passed || !isRealFailure(result)) continue;
    const onBase = result.failures.length > 0 ? undefined : await checkBase(ctx, fork, commands.slice(0, index + 1));
    const isOld = onBase?.passed === false && isSameFailure(onBase.output, result.output);
    if (result.failures.length > 0 || isOld) return firstFailure(run, (each) => each === result);
  }
  return undefined;
}

/** A test may move from one command to another, so all are counted together. */
function findFewer(withBase: CommandResult[], asItIs: CommandResult[]): Weaknesses['fewer'] {
  const pairs = withBase.flatMap(({ check: { command }, passed: before }, index) => {
    const after = asItIs[index]?.passed;
    return after === undefined ? [] : { command, before: before ?? 0, after };
  });
  const lost = pairs.reduce((sum, { before, after }) => sum + before - after, 0);
  return lost > 0 ? pairs.find(({ before, after }) => after < before) : undefined;
}

/** Breaks every test. A command that notices with the base's definitions must notice with the change's too. */
async function findIgnoringCommand(
  ctx: CheckContext,
  subject: Subject,
  withBaseChecks: string,
): Promise<string | undefined> {
  const { sha, commands, files, baseTests } = subject;
  const isDefinition = (path: string): boolean =>
    files.some((file) => file.path === path && file.kind === 'definition');
  const old = baseTests.filter((path) => !isDefinition(path));
  if (old.length === 0) return undefined;
  const id = await ctx.staging.writeBlob(BROKEN_TEST);
  const runBroken = async (commit: string, paths: string[]): Promise<CommandResult[]> => {
    const broken = await ctx.staging.draftWith(
      commit,
      paths.map((path) => ({ path, id })),
    );
    return (await runAndRead(ctx, broken, commands, { keepsGoing: true })).results;
  };

  const added = files.filter((file) => isNewTest(file) && file.isTest).map(({ path }) => path);
  const now = await runBroken(sha, [...old, ...added]);
  if (!now.some(({ check }) => check.passed)) return undefined;
  const before = await runBroken(withBaseChecks, old);
  return now.find(({ check }, index) => check.passed && before[index]?.check.passed === false)?.check.command;
}
