import type { Screen } from '../../adapters/screen.ts';
import { type Graph, type GraphNode, statesOf } from '../../core/graph/state.ts';

/** Prints how a graph's nodes start and end. They run in parallel, so a node is named again when its output resumes. */
export function graphPrinter(
  progress: Screen,
  isNew: (name: string) => boolean,
  showTranscript: (node: string, screen: Pick<Screen, 'detail'>) => Promise<void>,
): (graph: Graph) => Promise<void> {
  let lastNamed: string | undefined;

  async function showNode({ spec: { id, role, agent, objective, write }, result }: GraphNode): Promise<void> {
    if (isNew(`start of ${id}`)) {
      const bounds = write.length > 0 ? `may write ${write.join(', ')}` : 'may change nothing';
      progress.step(id, `starts: ${objective} (${role}, ${agent}, ${bounds})`);
      lastNamed = id;
    }
    await showTranscript(id, {
      detail(text, ...options) {
        if (!text.trim()) return;
        if (lastNamed !== id) progress.step(id, 'continues:');
        lastNamed = id;
        progress.detail(text, ...options);
      },
    });
    if (!result || !isNew(`end of ${id}`)) return;
    progress.step(id, `${result.outcome}: ${result.reason}`, result.outcome === 'passed' ? 'green' : 'red');
    lastNamed = undefined;
  }

  return async (graph) => {
    const states = statesOf(graph);
    for (const node of graph.nodes) if (states.get(node.spec.id) === 'running' || node.result) await showNode(node);
  };
}
