import { needsSession } from '../issue/conversation.ts';
import type { Context } from '../issue/handler.ts';
import type { Work } from '../issue/record.ts';
import { askToAccept, haveAllPassed, needsAcceptance } from './acceptance.ts';
import { advanceVerifiers, graphAtWork } from './repairs.ts';
import { blockerOfNextSession, consultCoordinator, forget, hasOpenSession, openQueued } from './sessions.ts';
import {
  activeGraph,
  type Graph,
  type GraphNode,
  inputsOf,
  isActing,
  isDoneForGood,
  type NodeState,
  stateOf,
} from './state.ts';

/** Opens the sessions that can run now, and closes those whose inputs are gone. Doing it twice changes nothing more. */
export function advanceGraph(context: Context): void {
  const { graph } = context.record.work;
  if (graph) (graph.integrated ? advanceVerifiers : advanceNodes)(context, graph);
}

function advanceNodes(context: Context, graph: Graph): void {
  const { record } = context;
  const { work } = record;
  const states = new Map<string, NodeState>();
  for (const node of graph.nodes) {
    if (stateOf(graph, node, states) !== 'waiting') refresh(graph, node);
    const state = stateOf(graph, node, states);
    states.set(node.spec.id, state);
    if (state !== 'queued' && state !== 'running') delete node.session;
  }
  const mayJoin = haveAllPassed(graph) && !needsAcceptance(graph);
  if (!mayJoin) delete graph.fanIn;
  if (work.session || work.blocker) return;

  if (mayJoin) graph.fanIn ??= ++record.lastSession;
  else if (needsAcceptance(graph)) askToAccept(context, graph);
  else {
    openQueued(context, graph, states);
    if (!work.blocker) consultCoordinator(context, graph);
  }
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

/** The nodes whose sessions may run. While the coordinator decides about them, only those go on that have begun. */
export function runnableNodes(work: Work): GraphNode[] {
  if (work.blocker || work.unreadGraph) return [];
  const open = graphAtWork(work)?.nodes.filter(({ session }) => session) ?? [];
  if (!work.session) return open;
  const hasBegun = (node: GraphNode): unknown =>
    node.spec.kind === 'effect-owner' ? isActing(node) : node.session?.started;
  return activeGraph(work) ? open.filter(hasBegun) : [];
}

export function runnableFanIn(work: Work): number | undefined {
  return work.blocker || work.unreadGraph || work.session ? undefined : activeGraph(work)?.fanIn;
}
