import { type FinishedTurn, removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import { NODE_RESULT } from '../../config/agent-result.ts';
import { endNodeSession, type NodeEnd } from '../../core/graph/ends.ts';
import { type Attempt, endOpenSession, type Part } from '../session/attempt.ts';
import { briefNode } from './briefing.ts';
import { collectNode } from './collect-node.ts';
import { beginNode, nodeOf, setStartingTree } from './start-node.ts';

/** An agent that does one node of a graph. */
export const graphNode: Part = {
  form: NODE_RESULT,
  seat: setStartingTree,
  takeUp: beginNode,
  brief: briefNode,
  conclude: async (attempt, base, state, turn) =>
    finishNode(attempt, await collectNode(attempt, base, state, turn), turn),
  giveUp: finishNode,
};

export async function finishNode(attempt: Attempt, end: NodeEnd, turn?: FinishedTurn): Promise<void> {
  const context = { seen: turn?.seen ?? [], settings: attempt.ports.config, now: Date.now() };
  let hasPassed = false;
  await endOpenSession(attempt, end, (clean, work, record) => {
    const { node } = nodeOf(attempt, work);
    endNodeSession(record, work, node, clean, context);
    hasPassed = node.result?.outcome === 'passed';
  });
  // If the node runs again, it is restored from its checkpoint.
  if (hasPassed) await removeWorkspace(attempt.workspace.folder);
}
