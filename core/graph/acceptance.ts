// A graph that the coordinator drew is joined only once the coordinator has accepted its nodes' reports.
import type { Context } from '../issue/handler.ts';
import { openSession } from '../issue/sessions.ts';
import { type Graph, statesOf } from './state.ts';

/** Whether every node has passed, but for those that act after the merge. */
export function haveAllPassed(graph: Graph): boolean {
  const states = statesOf(graph);
  return graph.nodes.every(({ spec }) => spec.afterMerge || states.get(spec.id) === 'passed');
}

function reportsOf({ nodes }: Graph): string {
  return nodes.map(({ spec, result }) => `${spec.id} ${result?.digest}`).join();
}

export function needsAcceptance(graph: Graph): boolean {
  const { bounds, acceptance } = graph;
  return !bounds && haveAllPassed(graph) && !(acceptance?.isGiven && acceptance.about === reportsOf(graph));
}

export function askToAccept({ record, settings }: Context, graph: Graph): void {
  if (graph.consulted.times > settings.budget.repairs) return;
  graph.acceptance = { about: reportsOf(graph) };
  openSession(record, record.work, 'accept');
}

/** An answer counts only for the reports that were there when its session was opened. */
export function takeAnswer(graph: Graph, answer: 'accepts' | 'revises' | 'asks-specialist'): void {
  const { acceptance } = graph;
  if (!needsAcceptance(graph) || acceptance?.about !== reportsOf(graph)) return;
  if (answer === 'accepts') acceptance.isGiven = true;
  else delete graph.acceptance;
  if (answer === 'revises') graph.consulted.times += 1;
}
