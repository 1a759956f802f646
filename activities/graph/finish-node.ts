import { type FinishedTurn, removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { endNodeSession, type NodeEnd } from '../../core/graph/ends.ts';
import { type Attempt, endOpenSession } from '../session/attempt.ts';
import { seatOf } from './seat.ts';

export async function finishNode(attempt: Attempt, end: NodeEnd, turn?: FinishedTurn): Promise<void> {
  const context = { seen: turn?.seen ?? [], settings: attempt.services.config, now: Date.now() };
  let hasPassed = false;
  await endOpenSession(attempt, end, (clean, work, record) => {
    const { node } = seatOf(attempt, work);
    endNodeSession(record, work, node, clean, context);
    hasPassed = node.result?.outcome === 'passed';
  });
  // Should it be wanted again, its checkpoint has all of it.
  if (hasPassed) await removeWorkspace(attempt.workspace.folder);
}
