import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { MB } from '../../core/limits.ts';
import { fileList, nameFiles } from '../../core/wording/checks.ts';
import { stoppedAt } from '../../core/wording/limits.ts';
import type { Attempt } from './attempt.ts';
import { CONVERSATION_PATHS } from './checkpoints.ts';
import type { TurnOutcome } from './turn.ts';

/** As much as a checkpoint takes. */
const MOST_KEPT_MB = 200;
const NAMED_FILES = 3;

/**
 * After a turn that met a limit of the disk, removes what filled it. Left there, it would end the next session at
 * once, or keep the host paused. The turn has then failed, even if the agent had given its result.
 */
export async function freeingDisk(attempt: Attempt, turn: Promise<TurnOutcome>): Promise<TurnOutcome> {
  // On a full disk, the turn's own last writes can fail.
  await Promise.allSettled([turn]);
  const met = attempt.workspace.checkout.diskLimitMet;
  if (!met) return turn;
  const removed = await removeLargeFiles(attempt);
  const outcome = await turn;
  if (outcome.why !== 'finished' && outcome.why !== 'failed') return outcome;
  const reason = `it ${stoppedAt(met)}.${removed ? ` Control removed ${removed}.` : ''}`;
  return { why: 'failed', reason, tokens: outcome.tokens };
}

async function removeLargeFiles({ ports, workspace }: Attempt): Promise<string | undefined> {
  const keepBytes = Math.min(MOST_KEPT_MB, (ports.sandbox.limits()?.disk_mb ?? 0) / 4) * MB;
  try {
    const removed = fileList(await workspace.freeDisk(keepBytes, CONVERSATION_PATHS));
    return removed && nameFiles({ ...removed, paths: removed.paths.slice(0, NAMED_FILES) });
  } catch {
    // The disk may be too full for any job.
    await removeWorkspace(workspace.folder);
    return 'the working directory, and goes on from the last checkpoint';
  }
}
