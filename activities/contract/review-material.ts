// What every kind of reviewer is given.

import { readInstructions } from '../../adapters/git/instructions.ts';
import { readResult } from '../../adapters/store/results.ts';
import type { Checkout } from '../../adapters/workspaces/checkout.ts';
import { INSTRUCTION_FILES } from '../../core/agent-kinds.ts';
import { findingsAnswered } from '../../core/contract/findings.ts';
import { outcomeOf } from '../../core/contract/outcome.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import type { Instructions, ReviewBrief } from '../../core/providers/inventory.ts';
import type { Ports } from '../ports.ts';
import { readSpoken } from '../stored-text.ts';

export async function readReviewBrief(ports: Ports<'store' | 'markdown'>, record: IssueRecord): Promise<ReviewBrief> {
  const { work } = record;
  const message = work.messages.findLast(({ kind }) => kind === 'task');
  const task = message && (await readSpoken(ports, record, message)).text;
  const { goal, bet } = outcomeOf(record)?.intent ?? {};
  const { recheck, result } = work.challenge ?? {};
  // If retention has removed them, the recheck is a whole review.
  const earlier = recheck && result !== undefined ? (await readResult(ports, record, result))?.findings : undefined;
  const fixed = findingsAnswered(work, 'fixed');
  return {
    task: task ?? work.title,
    claims: { goal, bet },
    recheck: (earlier ?? []).filter((_, index) => fixed.includes(index + 1)),
  };
}

/** Agents load some of these files unasked and are told to read the rest, so they are replaced on disk. */
export async function takeBaseInstructions(
  checkout: Checkout,
  base: string,
  signal: AbortSignal,
): Promise<Instructions[]> {
  const files = await readInstructions(checkout.place.mirror.folder, base);
  await checkout.perform({ job: 'replace-instructions', base, names: INSTRUCTION_FILES, files }, { signal });
  return files;
}
