import { readResult } from '../../adapters/store/results.ts';
import type { Policy } from '../../config/policy.ts';
import { writePathsFor } from '../../core/graph/fan-in.ts';
import { whyTooLateToSplit } from '../../core/graph/plan.ts';
import { activeGraph, ancestors, type GraphNode, informants, statesOf, writersAmong } from '../../core/graph/state.ts';
import { GRAPH_INTEGRATED, graphSoFar, offerGraph } from '../../core/wording/coordinator-prompt.ts';
import { nodePrompt, type ParentResult } from '../../core/wording/node-prompt.ts';
import type { PromptFacts } from '../../core/wording/prompt.ts';
import type { Attempt, CommonFacts, Prompt } from '../session/attempt.ts';
import { readSpoken } from '../stored-text.ts';
import { nodeOf } from './start-node.ts';

export async function briefNode(attempt: Attempt, common: CommonFacts): Promise<Prompt> {
  const { graph, node } = nodeOf(attempt);
  const { ports, watch } = attempt;
  const context = watch.record.work.messages.findLast(({ kind }) => kind === 'task')?.context;
  const task = { id: graph.task, kind: 'task', by: '', wakes: false, seen: true, context } as const;
  const facts = {
    ...common,
    spec: node.spec,
    task: (await readSpoken(ports, watch.record, task)).text,
    base: node.startingCommit?.base ?? '',
    parents: await Promise.all(informants(graph, node).map((parent) => resultOf(attempt, parent))),
    buildsOn: writersAmong(ancestors(graph, node)).flatMap(({ spec, result }) => (result?.change ? spec.id : [])),
    conflicts: node.start?.conflicts ?? [],
    writePaths: writePathsFor(graph, node),
  };
  return (resumed) => nodePrompt({ ...facts, resumed });
}

export async function resultOf({ ports, watch }: Attempt, { spec, result }: GraphNode): Promise<ParentResult> {
  const stored = result?.report === undefined ? undefined : await readResult(ports, watch.record, result.report);
  const summary = result?.outcome === 'passed' ? stored?.summary : result?.reason;
  return { id: spec.id, role: spec.role, summary: summary ?? '', report: stored?.report };
}

/** What the coordinator is told about graphs: that it may propose one, or how the one that exists has gone. */
export async function graphFacts(attempt: Attempt, policy: Policy): Promise<Pick<PromptFacts, 'offer' | 'graph'>> {
  const { work } = attempt.watch.record;
  const agents = Object.keys(attempt.ports.config.agents);
  const choices = { agents, roles: Object.keys(policy.roles), teams: Object.keys(policy.teams) };
  const graph = activeGraph(work);
  const offer = graph || whyTooLateToSplit(work) ? undefined : offerGraph(choices);
  const isNewlyIntegrated = work.graph?.integrated && work.checkpoint && !work.checkpoint.edited && !work.delivery.head;
  if (isNewlyIntegrated) return { offer, graph: GRAPH_INTEGRATED };
  if (!graph) return { offer };
  const states = statesOf(graph);
  const nodes = graph.nodes.map(async (node) => {
    const state = states.get(node.spec.id) ?? 'waiting';
    return { spec: node.spec, state, result: node.result && (await resultOf(attempt, node)) };
  });
  return { graph: graphSoFar({ nodes: await Promise.all(nodes), bounds: graph.bounds }, choices) };
}
