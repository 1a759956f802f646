import { CHALLENGE } from '../contract/challenge.ts';
import { type IssueRecord, isLive } from '../record/record.ts';
import { hasUnseenOrder, openSession } from '../record/sessions.ts';
import { budgetHold, spendOf } from '../record/spend.ts';
import type { Hold, Work } from '../record/work.ts';
import type { Budget } from '../settings.ts';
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
export function advanceGraph(record: IssueRecord, work: Work, budget: Budget): void {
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
  else if (!work.session && !work.hold) graph.fanIn ??= ++record.lastSession;
  if (work.session || work.hold) return;

  for (const node of graph.nodes.filter(({ spec, session }) => states.get(spec.id) === 'queued' && !session)) {
    const hold = holdOfNextSession(record, graph, budget);
    if (!hold) openSession(record, node, node.checkpoint ? 'message' : 'task');
    else if (!hasOpenSession(graph)) work.hold = hold;
  }
  if (!work.hold && !hasOpenSession(graph)) consultCoordinator(record, work, graph, budget);
}

function hasOpenSession({ nodes }: Graph): boolean {
  return nodes.some(({ session }) => session);
}

/** Why the budget has no room for one more. Sessions that are open and have not started are spoken for. */
export function holdOfNextSession(record: IssueRecord, { nodes }: Graph, budget: Budget): Hold | undefined {
  const promised = nodes.filter(({ session }) => session && !spendOf(record, session.number)).length;
  return budgetHold(record, record.lastSession + 1, budget, promised);
}

/** A message for the coordinator that the budget cannot pay for must not halt the nodes that it has paid for. */
export function keepsCoordinatorWaiting(record: IssueRecord, work: Work, budget: Budget): boolean {
  const graph = activeGraph(work);
  if (!graph || (!graph.fanIn && !hasOpenSession(graph))) return false;
  return holdOfNextSession(record, graph, budget) !== undefined;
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
  } else if (node.result && hasUnseenOrder(node)) delete node.result;
}

export function forget(node: GraphNode): void {
  for (const key of ['session', 'checkpoint', 'footing', 'start', 'fence', 'result', 'host', 'mends'] as const)
    delete node[key];
  Object.assign(node, { repairs: 0, failures: 0, strays: 0 });
  node.messages = node.messages.filter(({ kind }) => kind === 'comment');
}

export function failedNodes(graph: Graph): GraphNode[] {
  const states = statesOf(graph);
  return graph.nodes.filter(({ spec }) => ['failed', 'rejected'].includes(states.get(spec.id) ?? ''));
}

/** Only once all that could go on has: a sibling's work is not thrown away. */
function consultCoordinator(record: IssueRecord, work: Work, graph: Graph, budget: Budget): void {
  const about = failedNodes(graph)
    .map(({ spec, fence }) => `${spec.id} ${fence}`)
    .join();
  const { times, about: before } = graph.consulted;
  if (!about || about === before || times >= budget.repairs) return;
  graph.consulted = { times: times + 1, about };
  openSession(record, work, 'graph');
}

/** The nodes whose sessions may run. They give way to the coordinator, unless an effect is already under way. */
export function runnableNodes(work: Work): GraphNode[] {
  const open = work.hold || work.planning ? [] : (activeGraph(work)?.nodes.filter(({ session }) => session) ?? []);
  return work.session ? open.filter(isActing) : open;
}

export function runnableFanIn(work: Work): number | undefined {
  return work.hold || work.planning || work.session ? undefined : activeGraph(work)?.fanIn;
}

/** Whether the record wants this session of a node, or else of the coordinator, to run. */
export function isSessionOpen(record: IssueRecord, number: number, node: string | undefined): boolean {
  if (!isLive(record)) return false;
  const { work } = record;
  if (node === undefined) return work.session?.number === number && !work.hold && !work.planning;
  if (node === CHALLENGE) return work.challenge?.session?.number === number && !work.hold && !work.session;
  return runnableNodes(work).some(({ spec, session }) => spec.id === node && session?.number === number);
}
