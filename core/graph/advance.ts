import { needsSession } from '../issue/conversation.ts';
import type { Context } from '../issue/handler.ts';
import type { IssueRecord, Work } from '../issue/record.ts';
import { openSession } from '../issue/sessions.ts';
import { budgetBlocker, spendOf } from '../issue/spend.ts';
import type { Blocker } from '../issue/state.ts';
import type { Budget, Settings } from '../settings.ts';
import {
  activeGraph,
  type Graph,
  type GraphNode,
  inputsOf,
  isActing,
  isDoneForGood,
  type NodeState,
  stateOf,
  statesOf,
} from './state.ts';

/** Opens the sessions that can run now, and closes those whose inputs are gone. Doing it twice changes nothing more. */
export function advanceGraph({ record, settings }: Context): void {
  const { work } = record;
  const graph = activeGraph(work);
  if (!graph) return;
  const states = new Map<string, NodeState>();
  for (const node of graph.nodes) {
    if (stateOf(graph, node, states) !== 'waiting') refresh(graph, node);
    const state = stateOf(graph, node, states);
    states.set(node.spec.id, state);
    if (state !== 'queued' && state !== 'running') delete node.session;
  }
  if (!graph.nodes.every(({ spec }) => states.get(spec.id) === 'passed')) delete graph.fanIn;
  else if (!work.session && !work.blocker) graph.fanIn ??= ++record.lastSession;
  if (work.session || work.blocker) return;

  for (const node of graph.nodes.filter(({ spec, session }) => states.get(spec.id) === 'queued' && !session)) {
    const blocker = blockerOfNextSession(record, graph, settings);
    if (!blocker) openSession(record, node, node.checkpoint ? 'message' : 'task');
    else if (!hasOpenSession(graph)) work.blocker = blocker;
  }
  if (!work.blocker && !hasOpenSession(graph)) consultCoordinator(record, graph, settings.budget);
}

function hasOpenSession({ nodes }: Graph): boolean {
  return nodes.some(({ session }) => session);
}

/** Why the budget has no room for one more. Sessions that are open and have not started count too. */
export function blockerOfNextSession(record: IssueRecord, { nodes }: Graph, settings: Settings): Blocker | undefined {
  const promised = nodes.filter(({ session }) => session && !spendOf(record, session.number)).length;
  return budgetBlocker(record, record.lastSession + 1, settings, promised);
}

/** A message for the coordinator that the budget cannot pay for must not halt the nodes that it has paid for. */
export function keepsCoordinatorWaiting({ record, settings }: Context): boolean {
  const graph = activeGraph(record.work);
  if (!graph || (!graph.fanIn && !hasOpenSession(graph))) return false;
  return blockerOfNextSession(record, graph, settings) !== undefined;
}

/** New inputs mean a new conversation on a new tree. A new message continues the old one. */
function refresh(graph: Graph, node: GraphNode): void {
  if (isDoneForGood(node) || isActing(node)) return;
  const inputs = inputsOf(graph, node);
  if (node.inputs !== inputs) {
    // A person who approved an effect while its parents' results stood has not seen the new ones.
    if (node.inputs !== undefined) delete node.approval;
    forget(node);
    node.inputs = inputs;
  } else if (node.result && needsSession(node)) delete node.result;
}

export function forget(node: GraphNode): void {
  for (const key of ['session', 'checkpoint', 'startingCommit', 'start', 'attempt', 'result', 'host', 'mends'] as const)
    delete node[key];
  Object.assign(node, { repairs: 0, failures: 0, strays: 0 });
  node.messages = node.messages.filter(({ kind }) => kind === 'comment');
}

export function failedNodes(graph: Graph): GraphNode[] {
  const states = statesOf(graph);
  return graph.nodes.filter(({ spec }) => ['failed', 'rejected'].includes(states.get(spec.id) ?? ''));
}

/** Asks about failed nodes only when no other node can run, so that no sibling's work is thrown away. */
function consultCoordinator(record: IssueRecord, graph: Graph, budget: Budget): void {
  const about = failedNodes(graph)
    .map(({ spec, attempt }) => `${spec.id} ${attempt}`)
    .join();
  const { times, about: before } = graph.consulted;
  if (!about || about === before || times >= budget.repairs) return;
  graph.consulted = { times: times + 1, about };
  openSession(record, record.work, 'graph');
}

/** The nodes whose sessions may run. They give way to the coordinator, unless an effect is already under way. */
export function runnableNodes(work: Work): GraphNode[] {
  if (work.blocker || work.unreadGraph) return [];
  const open = activeGraph(work)?.nodes.filter(({ session }) => session) ?? [];
  return work.session ? open.filter(isActing) : open;
}

export function runnableFanIn(work: Work): number | undefined {
  return work.blocker || work.unreadGraph || work.session ? undefined : activeGraph(work)?.fanIn;
}
