import { type Graph, type NodeState, statesOf } from './state.ts';

export interface NodeView {
  id: string;
  role: string;
  agent: string;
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
