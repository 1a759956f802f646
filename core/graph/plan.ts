import type { Context } from '../issue/handler.ts';
import type { Work } from '../issue/record.ts';
import { arrange } from './order.ts';
import { BY_COORDINATOR, isSameSpec } from './spec.ts';
import { activeGraph, type Graph, type GraphNode, isDoneForGood } from './state.ts';

type PlannedNode = Pick<GraphNode, 'spec' | 'digest'>;

/** A valid graph, ready to be accepted. */
export interface GraphPlan {
  by: 'person' | 'coordinator';
  reason: string;
  task: string;
  instructions: string;
  nodes: PlannedNode[];
  /** The Issue's own, beside its nodes'. */
  resources?: string[] | undefined;
}

/** Why this work can no longer be split. A graph starts from the base, and would lose what is there. */
export function whyTooLateToSplit({ delivery, checkpoint, graph }: Work): string | undefined {
  if (delivery.head) return 'The work is published already.';
  if (graph?.integrated) return "A graph's work has been integrated already.";
  return checkpoint?.edited ? 'The agent has changed files already.' : undefined;
}

/** A node that the new plan has too keeps its work, for as long as its inputs stay the same. */
export function acceptPlan({ record, now }: Context, { by, reason, task, instructions, nodes }: GraphPlan): void {
  const { work } = record;
  const earlier = activeGraph(work);
  const graph: Graph = earlier ?? { task, instructions, nodes: [], consulted: { times: 0, about: '' } };
  Object.assign(graph, { task, instructions });
  // The session that drew it is part of its cost.
  if (!earlier) graph.span = { since: now, firstSession: record.lastSession + (by === 'person' ? 1 : 0) };
  if (by === 'person') {
    graph.bounds = [...new Set(nodes.flatMap(({ spec }) => spec.write))];
    graph.drawn = nodes.map(({ spec: { id, read, write } }) => ({ id, read, write }));
  }
  setNodes(graph, nodes, now);
  work.graph = graph;
  work.mode = { name: 'WORK_GRAPH', reason };
  work.change = { state: 'none' };
}

export function setNodes(graph: Graph, planned: PlannedNode[], now: number): void {
  delete graph.fanIn;
  graph.nodes = arrange(planned.map(({ spec }) => spec)).map(({ spec, after }): GraphNode => {
    const digest = planned.find((node) => node.spec === spec)?.digest ?? '';
    const known = graph.nodes.find((node) => node.spec.id === spec.id);
    const isSameEffect = (['kind', 'objective', 'effect'] as const).every((key) => known?.spec[key] === spec[key]);
    if (known && (isSameSpec(known.spec, spec) || (isSameEffect && isDoneForGood(known))))
      return Object.assign(known, { after });
    // The coordinator's directions were for the node as it was, whose role may have been another.
    const messages = known?.messages.filter(({ by }) => by !== BY_COORDINATOR) ?? [];
    const kept = { messages, stoppedBy: known?.stoppedBy, begun: known?.begun, sent: known?.sent };
    return { spec, digest, after, definedAt: now, repairs: 0, failures: 0, strays: 0, ...kept };
  });
}
