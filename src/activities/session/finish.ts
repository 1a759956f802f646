import { type FinishedTurn, removeWorkspace } from '../../adapters/git/workspace.ts';
import { endNodeSession, type NodeEnd } from '../../core/graph/ends.ts';
import { findNode } from '../../core/graph/state.ts';
import { endSession, type SessionEnd } from '../../core/record/sessions.ts';
import { oneLine } from '../../core/wording/text.ts';
import type { AttemptOutcome } from '../../core/workflow-inputs.ts';
import { type Attempt, writeFenced } from './attempt.ts';

export const OVER: AttemptOutcome = { outcome: 'over' };

/** Writes how a session ended that left no result. */
export function finish(attempt: Attempt, end: SessionEnd & NodeEnd): Promise<AttemptOutcome> {
  return attempt.node ? finishNode(attempt, end) : finishCoordinator(attempt, end);
}

export async function finishCoordinator(
  attempt: Attempt,
  end: SessionEnd,
  turn?: FinishedTurn,
): Promise<AttemptOutcome> {
  const words = { claims: turn?.result.feedback ?? [], summary: turn?.result.summary ?? '' };
  const context = { seen: turn?.seen ?? [], words, settings: attempt.services.config, now: Date.now() };
  await writeFenced(attempt, (lane, work, record) => {
    if (lane.session?.number === attempt.session.number) endSession(record, work, cleaned(attempt, end), context);
  });
  return OVER;
}

export async function finishNode(attempt: Attempt, end: NodeEnd, turn?: FinishedTurn): Promise<AttemptOutcome> {
  const context = { seen: turn?.seen ?? [], settings: attempt.services.config, now: Date.now() };
  let hasPassed = false;
  await writeFenced(attempt, (_lane, work, record) => {
    const node = findNode(work, attempt.node?.id);
    if (node?.session?.number !== attempt.session.number) return;
    endNodeSession(record, work, node, cleaned(attempt, end), context);
    hasPassed = node.result?.outcome === 'passed';
  });
  // Should it be wanted again, its checkpoint has all of it.
  if (hasPassed) await removeWorkspace(attempt.workspace.folder);
  return OVER;
}

function cleaned<End extends SessionEnd | NodeEnd>({ services }: Attempt, end: End): End {
  return end.kind === 'failed' ? { ...end, reason: oneLine(services.redactor.scrub(end.reason), 600) } : end;
}
