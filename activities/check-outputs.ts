import { randomUUID } from 'node:crypto';
import { saveCheckRun } from '../adapters/store/check-runs.ts';
import type { Store } from '../adapters/store/store.ts';
import type { CommandsRun, Progress } from '../adapters/workspaces/commands.ts';
import type { CheckRun } from '../core/check-run.ts';
import type { Check } from '../core/issue/state.ts';
import type { IssueKey } from '../core/names.ts';
import { paragraphs } from '../core/wording/text.ts';

/** What a run of checks is for. */
export type Purpose = Omit<CheckRun, 'at' | 'checks'>;

/** Collects each command's own output, of which a run returns only the last. */
export class CheckOutputs {
  readonly #outputs = new Map<Check, string>();

  readonly onEnd: NonNullable<Progress['onEnd']> = (check, ending) => void this.#outputs.set(check, logOf(ending));

  async save(store: Store, issue: IssueKey, purpose: Purpose, run: CommandsRun): Promise<void> {
    // A checkout that fails has run no command.
    const checks = run.checks.map((check) => ({
      ...check,
      output: this.#outputs.get(check) ?? (check.passed ? '' : logOf(run)),
    }));
    await saveCheckRun(store, issue, randomUUID(), { ...purpose, at: new Date().toISOString(), checks });
  }
}

export function logOf({ output, advice }: Pick<CommandsRun, 'output' | 'advice'>): string {
  return paragraphs(output.trimEnd(), advice);
}
