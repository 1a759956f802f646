import { posix } from 'node:path';
import { type Change, matcher } from '../../adapters/git/changes.ts';
import { forkPoint, withOnly } from '../../adapters/git/measure.ts';
import { outcomeOf } from '../../core/contract/outcome.ts';
import type { OutcomeEvent } from '../../core/contract/outcome-feature.ts';
import type { Check } from '../../core/issue/state.ts';
import { TEST_PATH } from '../../core/pull/after-merge.ts';
import { oneLine } from '../../core/wording/text.ts';
import { type CheckContext, checkCommit } from '../checks.ts';

/** The shell's own codes, for a command that could not run at all, say nothing of a fault. */
const REAL_FAILURE = /^failed with exit code (?!12[67]$)/;

/** Runs the coordinator's reproduction on the base and on the head. Undefined when it gave none. */
export async function reproduce(ctx: CheckContext, headSha: string): Promise<OutcomeEvent | undefined> {
  const { staging, base } = ctx;
  const { reproduction } = outcomeOf(ctx.record)?.intent ?? {};
  if (!reproduction) return undefined;
  const { command, files } = reproduction;
  const baseSha = await forkPoint(staging, base.head, headSha);

  async function runOn(sha: string): Promise<Pick<Check, 'outcome' | 'passed'>> {
    const last = (await checkCommit(ctx, sha, [command])).checks.at(-1);
    return last?.stage === 'verify' ? last : { outcome: 'was not run, as setup failed', passed: false };
  }

  // With its test files, or the base would fail only for the lack of them.
  const isListed = matcher(files);
  const isNeeded = ({ path, isNew }: Change): boolean =>
    isListed(path) || TEST_PATH.test(path) || (isNew && command.includes(posix.basename(path)));
  const before = await runOn(await withOnly(staging, baseSha, headSha, isNeeded));
  const after = await runOn(headSha);
  const proven = REAL_FAILURE.test(before.outcome) && after.passed;
  const seen = { baseSha, headSha, onBase: before.outcome, onHead: after.outcome, proven };
  return { type: 'reproduction-run', sha: headSha, prevention: { command: oneLine(command, 300), ...seen } };
}
