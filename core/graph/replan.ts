import { oneLine } from '../wording/text.ts';
import { ancestorsOf, arrangedEdges, maySee, writesMayOverlap } from './order.ts';
import { covers } from './paths.ts';
import { isIntegrator, isSameSpec, isWriter, type NodeSpec } from './spec.ts';
import type { Graph, GraphNode } from './state.ts';
import { fault } from './validate.ts';

/** The coordinator's new plan may not get round a verifier or an approval, nor widen what a person drew. */
export function replanProblem(graph: Graph, specs: NodeSpec[]): string | undefined {
  const problems = [
    ...graph.nodes.map((node) => changeProblem(graph, node, specs)),
    ...specs
      .filter((spec) => !graph.nodes.some((node) => isSameSpec(node.spec, spec)))
      .map((spec) => readProblem(graph, spec)),
    ...specs
      .filter(isWriter)
      .flatMap((writer) => [boundsProblem(graph, writer), uncheckedProblem(graph, writer, specs)]),
  ];
  return problems.find(Boolean);
}

function changeProblem({ bounds }: Graph, { spec: before, begun }: GraphNode, specs: NodeSpec[]): string | undefined {
  const after = specs.find(({ id }) => id === before.id);
  if (before.kind === 'verifier') {
    const stillNeeded = before.needs.filter((needed) => specs.some(({ id }) => id === needed));
    const isKept = after && isSameSpec({ ...after, needs: before.needs }, before);
    if (!isKept || stillNeeded.some((needed) => !after.needs.includes(needed)))
      return fault(before, 'is a verifier, so it must stay as it is. It may only need more nodes.');
  }
  if (!after) return begun && fault(before, 'may have had its effect, so only a person may drop it.');
  if (before.kind === 'effect-owner' && after.kind !== before.kind) return fault(before, 'must stay an effect owner.');
  if (before.afterMerge && !after.afterMerge) return fault(before, 'must wait for the merge.');
  const loses = (list: 'resources' | 'prohibited'): boolean =>
    before[list].some((entry) => !after[list].includes(entry));
  if (bounds && (loses('resources') || loses('prohibited')))
    return fault(before, 'must keep the resources and prohibitions that a person gave it.');
  return undefined;
}

/** A node that takes over from one with `read` paths, under any id, may see no more than that did. */
function readProblem({ drawn = [] }: Graph, spec: NodeSpec): string | undefined {
  const within = (patterns: string[], limits: string[]): boolean =>
    patterns.every((pattern) => limits.some((limit) => covers(limit, pattern)));
  const seesNoMore = ({ read, write }: Pick<NodeSpec, 'read' | 'write'>): boolean =>
    read.length === 0 || (spec.read.length > 0 && within([...spec.read, ...spec.write], [...read, ...write]));
  if (drawn.some((own) => own.id === spec.id && within(spec.write, own.write) && seesNoMore(own))) return undefined;
  const exceeded = drawn.find((own) => (own.id === spec.id || writesMayOverlap(spec, own)) && !seesNoMore(own));
  return exceeded && fault(spec, `must keep to the read paths that a person gave "${exceeded.id}".`);
}

function boundsProblem({ bounds }: Graph, writer: NodeSpec): string | undefined {
  const wider = bounds && writer.write.find((pattern) => !bounds.some((bound) => covers(bound, pattern)));
  return wider && fault(writer, `would write ${oneLine(wider, 100)}, outside the paths that a person gave the graph.`);
}

/** Every existing verifier that can see its paths must check a writer that is new or changed. */
function uncheckedProblem({ nodes }: Graph, writer: NodeSpec, specs: NodeSpec[]): string | undefined {
  if (nodes.some(({ spec }) => isSameSpec(spec, writer))) return undefined;
  const edges = arrangedEdges(specs);
  const wasBeforeIntegration = (id: string): boolean =>
    nodes.some(({ spec }) => spec.id === writer.id && isIntegrator(spec) && spec.needs.includes(id));
  const blind = nodes.find(
    ({ spec }) =>
      spec.kind === 'verifier' &&
      maySee(spec, writer) &&
      !ancestorsOf(edges, spec.id).has(writer.id) &&
      !wasBeforeIntegration(spec.id),
  );
  return blind && fault(writer, `is new or changed, so the verifier "${blind.spec.id}" must need it.`);
}
