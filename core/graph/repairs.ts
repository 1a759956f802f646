// Once the nodes' work is joined, the coordinator makes any repair. The verifiers judge it before it is published.
import { needsSession } from '../issue/conversation.ts';
import type { Context } from '../issue/handler.ts';
import type { Work } from '../issue/record.ts';
import { consultCoordinator, failedNodes, forget, hasOpenSession, openQueued } from './sessions.ts';
import { activeGraph, type Graph, type GraphNode, statesOf } from './state.ts';

/** By a verifier's id, a digest of the part of a change that it judges. */
export type Judged = Record<string, string>;

export function verifiersOf({ nodes }: Graph): GraphNode[] {
  return nodes.filter(({ spec }) => spec.kind === 'verifier');
}

/** Starts afresh each verifier whose part of the change is no longer what it judged. */
export function noteRepair(graph: Graph, sha: string, judged: Judged): void {
  graph.repair = sha;
  for (const node of verifiersOf(graph)) {
    const digest = judged[node.spec.id];
    if (digest !== node.judged) forget(node);
    node.judged = digest;
  }
}

/** The graph, while a commit that has passed its checks waits for a verifier. */
export function awaitingVerifiers({ graph, change }: Work): Graph | undefined {
  const isRepair = graph?.integrated && change.state === 'verified' && change.candidate.sha === graph.repair;
  return isRepair && verifiersOf(graph).some(({ result }) => result?.outcome !== 'passed') ? graph : undefined;
}

/** The graph, while its nodes make the change or judge a repair. */
export function graphAtWork(work: Work): Graph | undefined {
  return activeGraph(work) ?? awaitingVerifiers(work);
}

export function advanceVerifiers(context: Context, graph: Graph): void {
  const { work } = context.record;
  const verifiers = verifiersOf(graph);
  const isDue = awaitingVerifiers(work) !== undefined;
  for (const node of verifiers) if (isDue && needsSession(node)) delete node.result;
  const states = statesOf(graph);
  for (const node of verifiers) {
    if (!isDue || !['queued', 'running'].includes(states.get(node.spec.id) ?? '')) delete node.session;
  }
  if (verifiers.every(({ result }) => result?.outcome === 'passed')) graph.consulted = { times: 0, about: '' };
  if (!isDue || work.session || work.blocker) return;
  openQueued(context, graph, states);
  // All findings go into one repair.
  const isRejected = failedNodes(graph).some(({ result }) => result?.outcome === 'rejected');
  if (isRejected && !work.blocker && !hasOpenSession(graph)) consultCoordinator(context, graph);
}

/** For when the stored files are removed. The limits on repairs still hold for a pull request that is taken up again. */
export function withoutFiles(graph: Graph): Graph {
  for (const node of graph.nodes) {
    const { result } = node;
    forget(node);
    node.messages = [];
    node.result = result && { ...result, report: undefined };
  }
  return { ...graph, task: '' };
}
