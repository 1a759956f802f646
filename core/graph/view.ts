import type { NodeSpec } from './spec.ts';
import { type Graph, type NodeState, statesOf } from './state.ts';

export interface NodeView extends Pick<NodeSpec, 'id' | 'role' | 'agent'> {
  state: NodeState;
  after: string[];
}

/** Parents first. */
export function viewGraph(graph: Graph): NodeView[] {
  const states = statesOf(graph);
  return graph.nodes.map(({ spec: { id, role, agent }, after }) => {
    return { id, role, agent, state: states.get(id) ?? 'waiting', after };
  });
}
