import type { Screen } from '../../adapters/screen.ts';
import { type Graph, type GraphNode, statesOf } from '../../core/graph/state.ts';

/** Shows what is new in a node's transcript. */
type ShowTranscript = (node: string, screen: Pick<Screen, 'detail'>) => Promise<void>;

/** Tells how a graph's nodes start and end. They talk at once, so a node is named again whenever it takes over. */
export class GraphNarrator {
  readonly #progress: Screen;
  readonly #showTranscript: ShowTranscript;
  readonly #started = new Set<string>();
  readonly #ended = new Set<string>();
  /** Whose name is the last one in the margin. */
  #speaker: string | undefined;

  constructor(progress: Screen, showTranscript: ShowTranscript) {
    this.#progress = progress;
    this.#showTranscript = showTranscript;
  }

  async tell(graph: Graph): Promise<void> {
    const states = statesOf(graph);
    for (const node of graph.nodes) {
      const hasBegun = states.get(node.spec.id) === 'running' || node.result;
      if (hasBegun && !this.#ended.has(node.spec.id)) await this.#tellNode(node);
    }
  }

  async #tellNode({ spec: { id, role, agent, objective, write }, result }: GraphNode): Promise<void> {
    if (!this.#started.has(id)) {
      this.#started.add(id);
      const bounds = write.length > 0 ? `may write ${write.join(', ')}` : 'may change nothing';
      this.#progress.step(id, `starts: ${objective} (${role}, ${agent}, ${bounds})`);
      this.#speaker = id;
    }
    await this.#showTranscript(id, {
      detail: (text, ...look) => {
        if (!text.trim()) return;
        if (this.#speaker !== id) this.#progress.step(id, 'continues:');
        this.#speaker = id;
        this.#progress.detail(text, ...look);
      },
    });
    if (!result) return;
    this.#ended.add(id);
    this.#progress.step(id, `${result.outcome}: ${result.reason}`, result.outcome === 'passed' ? 'green' : 'red');
    this.#speaker = undefined;
  }
}
