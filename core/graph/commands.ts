import { addMessage } from '../issue/conversation.ts';
import type { Work } from '../issue/record.ts';
import type { Command } from '../messages.ts';
import { oneLine } from '../wording/text.ts';
import { interruptEffect } from './ends.ts';
import { graphAtWork } from './repairs.ts';
import { failedNodes, forget } from './sessions.ts';
import { BY_COORDINATOR } from './spec.ts';
import { findNode, type GraphNode, isActing, isDoneForGood, statesOf } from './state.ts';

/** The node that a command may address, or why there is none. */
export function addressedNode(work: Work, id: string): GraphNode | string {
  const graph = findNode(work, id)?.spec.afterMerge ? work.graph : graphAtWork(work);
  if (!graph) return `There is no node "${oneLine(id, 40)}": no work graph is running.`;
  const ids = graph.nodes.map(({ spec }) => spec.id).join(', ');
  return findNode(work, id) ?? `There is no node "${oneLine(id, 40)}". The nodes are: ${ids}.`;
}

export function mayRunAgain({ graph }: Work, node: GraphNode): boolean {
  return !isDoneForGood(node) && (!graph?.integrated || node.result?.outcome !== 'passed');
}

/** Returns why it could not be done. */
export function commandNode(work: Work, { id, name, by, node: nodeId = '' }: Command): string | undefined {
  const node = addressedNode(work, nodeId);
  if (typeof node === 'string') return node;
  if (name === 'tell' && node.spec.afterMerge) return `The node "${nodeId}" has no agent to tell.`;
  if (name === 'tell' && mayRunAgain(work, node)) addMessage(node, { id, kind: 'comment', by, wakes: true });
  else if (work.graph && statesOf(work.graph).get(nodeId) === 'passed')
    return `The node "${nodeId}" has finished already.`;
  else if (isActing(node)) interruptEffect(node);
  else if (node.spec.afterMerge) delete node.approval;
  else node.stoppedBy = by;
  return undefined;
}

/** Returns why it could not be done. `at` is when the person wrote it, in whole seconds as GitHub has it. */
export function approveNode(work: Work, id: string, by: string, at: number): string | undefined {
  const node = addressedNode(work, id);
  if (typeof node === 'string') return node;
  if (node.spec.kind !== 'effect-owner')
    return `The node "${id}" is no effect owner: it does nothing outside the repository, and needs no approval.`;
  if (at + 1000 <= node.definedAt) return `The node "${id}" has changed since ${by} approved it.`;
  if (isDoneForGood(node) || node.approval) return undefined;
  node.approval = { by };
  delete node.result;
  return undefined;
}

/** Gives what failed or was stopped another try. What has passed stays. */
export function retryNodes(work: Work): void {
  const graph = graphAtWork(work);
  if (!graph) return;
  graph.consulted = { times: 0, about: '' };
  for (const node of failedNodes(graph)) {
    // A verifier must judge afresh, and a tree with changes outside its write paths cannot be built on.
    if (node.spec.kind === 'verifier' || node.strays > 1) forget(node);
    else Object.assign(node, { result: undefined, repairs: 0, failures: 0, followsBase: true });
  }
  for (const node of graph.nodes) delete node.stoppedBy;
}

/** The coordinator's: the id of a message for a node, or else that the node is to stop. */
export interface Direction {
  node: string;
  message?: string;
}

export function direct(work: Work, { node, message }: Direction): void {
  commandNode(work, { id: message ?? '', name: message ? 'tell' : 'stop', by: BY_COORDINATOR, node });
}
