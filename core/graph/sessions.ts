// The sessions of a graph's nodes, and those in which the coordinator decides about them.
import type { Context } from '../issue/handler.ts';
import type { IssueRecord } from '../issue/record.ts';
import { openSession } from '../issue/sessions.ts';
import { budgetBlocker, spendOf } from '../issue/spend.ts';
import type { Blocker } from '../issue/state.ts';
import type { Settings } from '../settings.ts';
import { type Graph, type GraphNode, type NodeState, statesOf } from './state.ts';

export function hasOpenSession({ nodes }: Graph): boolean {
  return nodes.some(({ session }) => session);
}

/** Why the budget has no room for one more. Sessions that are open and have not started count too. */
export function blockerOfNextSession(record: IssueRecord, { nodes }: Graph, settings: Settings): Blocker | undefined {
  const promised = nodes.filter(({ session }) => session && !spendOf(record, session.number)).length;
  return budgetBlocker(record, record.lastSession + 1, settings, promised);
}

export function openQueued({ record, settings }: Context, graph: Graph, states: Map<string, NodeState>): void {
  for (const node of graph.nodes.filter(({ spec, session }) => states.get(spec.id) === 'queued' && !session)) {
    const blocker = blockerOfNextSession(record, graph, settings);
    if (!blocker) openSession(record, node, node.checkpoint ? 'message' : 'task');
    else if (!hasOpenSession(graph)) record.work.blocker = blocker;
  }
}

export function failedNodes(graph: Graph): GraphNode[] {
  const states = statesOf(graph);
  return graph.nodes.filter(({ spec }) => ['failed', 'rejected'].includes(states.get(spec.id) ?? ''));
}

/** Asks once about each failure, unless that would take a session that another node has been promised. */
export function consultCoordinator({ record, settings }: Context, graph: Graph): void {
  const failures = failedNodes(graph).map(({ spec, attempt }) => `${spec.id} ${attempt}`);
  const { times, about } = graph.consulted;
  if (failures.every((each) => about.split(',').includes(each)) || times >= settings.budget.repairs) return;
  if (hasOpenSession(graph) && blockerOfNextSession(record, graph, settings)) return;
  graph.consulted = { times: times + 1, about: failures.join() };
  openSession(record, record.work, 'graph');
}

export function forget(node: GraphNode): void {
  for (const key of [
    'session',
    'checkpoint',
    'startingCommit',
    'start',
    'attempt',
    'result',
    'host',
    'mends',
    'notes',
  ] as const)
    delete node[key];
  Object.assign(node, { repairs: 0, failures: 0, strays: 0 });
  node.messages = node.messages.filter(({ kind }) => kind === 'comment');
}
