import { addedDependencies } from '../../adapters/check-files/dependencies.ts';
import { sortChanges } from '../../adapters/check-files/sort-changes.ts';
import { commandOf } from '../../config/policy.ts';
import { compareTests } from '../../core/evidence/compare-tests.ts';
import { knownWeakening } from '../../core/evidence/rules.ts';
import type { Candidate, Examination } from '../../core/issue/state.ts';
import type { CheckContext } from '../checks.ts';
import { judgeByBase } from './base-checks.ts';
import { tryNewTests } from './new-tests.ts';
import type { CommandResult } from './run.ts';
import { listOf, type Subject } from './subject.ts';

interface Passed {
  /** Undefined when a person has pushed a history that has nothing in common with the base. */
  fork: string | undefined;
  sha: string;
  commands: string[];
  results: CommandResult[];
}

/** Finds out how far the checks that a commit has passed can be believed. */
export async function examineChange(
  ctx: CheckContext,
  { fork = ctx.base.head, ...passed }: Passed,
): Promise<Examination> {
  const { verify, test_paths: testPaths } = ctx.base.policy;
  const sorted = await sortChanges(
    ctx.staging,
    { fork, sha: passed.sha },
    { commands: verify.map(commandOf), testPaths },
  );
  const tests = compareTests(
    sorted.files.filter(({ kind, isTest }) => kind === 'test' || (kind === 'definition' && isTest)),
  );
  const subject: Subject = { ...passed, ...sorted, fork, tests };
  const added = sorted.files.flatMap(({ kind, path, before, after }) =>
    kind === 'test' ? [] : addedDependencies(path, before, after),
  );
  return {
    baseChecks: await judgeByBase(ctx, subject),
    newTests: await tryNewTests(ctx, subject),
    dependencies: listOf(ctx, added),
  };
}

/** On someone else's pull request, only what the agent wrote is examined, and a warning about that stays. */
export async function examineOwn(
  ctx: CheckContext,
  { parents, result }: Candidate,
  passed: Passed,
): Promise<Examination> {
  if (!ctx.record.adopted) return examineChange(ctx, passed);
  const fork = parents.length === 1 ? parents[0] : passed.fork;
  const found: Examination =
    result === undefined ? { baseChecks: { result: 'untouched' } } : await examineChange(ctx, { ...passed, fork });
  const known = knownWeakening(ctx.record.work);
  return known && found.baseChecks.result !== 'weakened' ? { ...found, baseChecks: known } : found;
}
