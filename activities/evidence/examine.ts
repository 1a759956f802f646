import { addedDependencies } from '../../adapters/check-files/dependencies.ts';
import { sortChanges } from '../../adapters/check-files/sort-changes.ts';
import { mergeCommits } from '../../adapters/git/merge.ts';
import { commandOf } from '../../config/policy.ts';
import { compareTests } from '../../core/evidence/compare-tests.ts';
import { knownWeakening } from '../../core/evidence/rules.ts';
import type { Candidate, Examination } from '../../core/issue/state.ts';
import type { CheckContext } from '../checks.ts';
import { judgeByBase } from './base-checks.ts';
import { tryNewTests } from './new-tests.ts';
import type { CommandResult } from './run.ts';
import { listOf, type Subject } from './subject.ts';

const UNTOUCHED: Examination = { baseChecks: { result: 'untouched' } };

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
  const found = result === undefined ? UNTOUCHED : await examineCommit(ctx, parents, passed);
  const known = knownWeakening(ctx.record.work);
  return known && found.baseChecks.result !== 'weakened' ? { ...found, baseChecks: known } : found;
}

/** A merge with conflicts has no earlier version whose tests could be run, so the agent's edits to them are only named. */
async function examineCommit(ctx: CheckContext, [head = '', merged]: string[], passed: Passed): Promise<Examination> {
  if (!merged) return examineChange(ctx, { ...passed, fork: head });
  const { staging, base } = ctx;
  const fork = await staging.draft((await mergeCommits(staging, head, merged)).tree, head);
  const rules = { commands: base.policy.verify.map(commandOf), testPaths: base.policy.test_paths };
  const { files } = await sortChanges(staging, { fork, sha: passed.sha }, rules);
  const changed = listOf(
    ctx,
    files.flatMap(({ kind, path }) => (kind === 'test' || kind === 'definition' ? path : [])),
  );
  return changed ? { baseChecks: { result: 'not-run', changed } } : UNTOUCHED;
}
