import { NODE_RESULT } from '../../config/agent-result.ts';
import type { Part } from '../session/attempt.ts';
import { briefNode } from './briefing.ts';
import { collectNode } from './collect-node.ts';
import { finishNode } from './finish-node.ts';
import { seatNode, takeUpNode } from './seat.ts';

/** An agent that does one node of a graph. */
export const graphNode: Part = {
  form: NODE_RESULT,
  seat: seatNode,
  takeUp: takeUpNode,
  brief: briefNode,
  conclude: async (attempt, base, state, turn) =>
    finishNode(attempt, await collectNode(attempt, base, state, turn), turn),
  giveUp: finishNode,
};
