import type { Built } from '../../adapters/workspaces/build.ts';
import { emptyReport, type RunnerReport, readOutput } from '../../core/evidence/runner-output.ts';
import type { Check } from '../../core/issue/state.ts';
import type { Purpose } from '../check-outputs.ts';
import { type CheckContext, checkCommit } from '../checks.ts';

/** How one command of `verify` ended. */
export interface CommandResult extends RunnerReport {
  check: Check;
  /** The end of it. */
  output: string;
}

export interface ReadRun extends Built {
  results: CommandResult[];
}

/** Runs commands on a commit, and reads what each says of its tests, of which the kept end of the output has too little. */
export async function runAndRead(
  ctx: CheckContext,
  commit: string,
  commands: string[],
  options: { keepsGoing?: boolean; purpose?: Purpose } = {},
): Promise<ReadRun> {
  const results: CommandResult[] = [];
  let report = emptyReport();
  const built = await checkCommit(ctx, commit, commands, {
    ...options,
    progress: {
      onStart: () => (report = emptyReport()),
      onOutput: (text) => readOutput(report, text),
      onEnd: (check, { output }) => check.stage === 'verify' && results.push({ ...report, check, output }),
    },
  });
  return { ...built, results };
}
