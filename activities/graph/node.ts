import { NODE_RESULT } from '../../config/agent-result.ts';
import type { RoleRunner } from '../session/attempt.ts';
import { briefNode } from './briefing.ts';
import { collectNode } from './collect-node.ts';
import { performEffect } from './effect.ts';
import { answerNode } from './node-commands.ts';
import { beginNode, finishNode, nodeOf, setStartingTree } from './start-node.ts';
import { narrowToPart } from './visible-part.ts';

/** An agent that does one node of a graph, or a provider that performs its effect. */
export const graphNode: RoleRunner = {
  form: NODE_RESULT,
  hasOwnTree: true,
  trustsRepoSettings: true,
  access: (attempt) => nodeOf(attempt).node.spec.access,
  effort: (attempt) => nodeOf(attempt).node.spec.effort,
  reachesEffectHosts: (attempt) => nodeOf(attempt).node.approval?.used === true,
  withoutAgent: (attempt) => (nodeOf(attempt).node.spec.effect === undefined ? undefined : performEffect(attempt)),
  beforeWorkspace: setStartingTree,
  narrow: narrowToPart,
  beforeTurn: beginNode,
  answerCommand: answerNode,
  brief: briefNode,
  conclude: async (attempt, base, state) =>
    finishNode(attempt, await collectNode(attempt, base, state), state.finished.seen),
  giveUp: finishNode,
};
