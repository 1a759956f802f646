import { posix } from 'node:path';
import { type Change, changesBetween, matcher } from '../../adapters/git/changes.ts';
import { forkPoint } from '../../adapters/git/measure.ts';
import { outcomeOf } from '../../core/contract/outcome.ts';
import { isRealExit } from '../../core/evidence/runner-output.ts';
import { looksLikeTest } from '../../core/evidence/test-files.ts';
import type { Check, Reproduction } from '../../core/issue/state.ts';
import { oneLine } from '../../core/wording/text.ts';
import { type CheckContext, checkCommit } from '../checks.ts';

const NO_SUCH_SCRIPT = /Missing script|No rule to make target|Command "\S+" not found|Couldn't find a script named/;

/** Runs the coordinator's reproduction on the base and on the head. Undefined when it gave none. */
export async function reproduce(ctx: CheckContext, headSha: string): Promise<Reproduction | undefined> {
  const { staging, base } = ctx;
  const { reproduction } = outcomeOf(ctx.record)?.intent ?? {};
  if (!reproduction) return undefined;
  const { command, files } = reproduction;
  const baseSha = await forkPoint(staging, base.head, headSha);

  async function runOn(sha: string): Promise<Pick<Check, 'outcome' | 'passed'>> {
    const { checks, output } = await checkCommit(ctx, sha, [command]);
    const last = checks.at(-1);
    if (last?.stage !== 'verify') return { outcome: 'was not run, as setup failed', passed: false };
    return !last.passed && NO_SUCH_SCRIPT.test(output) ? { outcome: 'could not be started', passed: false } : last;
  }

  // With its test files, or the base would fail only for the lack of them.
  const isListed = matcher([...files, ...base.policy.test_paths]);
  const isNeeded = ({ path, isNew }: Change): boolean =>
    isListed(path) || looksLikeTest(path) || (isNew && command.includes(posix.basename(path)));
  const needed = (await changesBetween(staging, baseSha, headSha)).filter((change) => change.blob && isNeeded(change));
  const before = await runOn(
    await staging.draftWith(
      baseSha,
      needed.map(({ path, mode, blob }) => ({ path, mode, id: blob })),
    ),
  );
  const after = await runOn(headSha);
  const proven = isRealExit(before.outcome) && after.passed;
  const seen = { baseSha, headSha, onBase: before.outcome, onHead: after.outcome, proven };
  return { command: oneLine(command, 300), ...seen };
}
