import { mayOverlap } from './paths.ts';
import { isIntegrator, isWriter, type NodeSpec } from './spec.ts';

/** For each node, those that must have passed before it starts. */
export type Edges = Map<string, string[]>;

export function edgesOf(specs: NodeSpec[]): Edges {
  return new Map(specs.map(({ id, needs }) => [id, [...needs]]));
}

export function ancestorsOf(edges: Edges, id: string): Set<string> {
  const found = new Set(edges.get(id));
  for (const ancestor of found) for (const next of edges.get(ancestor) ?? []) found.add(next);
  return found;
}

/** A way from a node back to itself. */
export function findCycle(edges: Edges): string[] | undefined {
  const start = [...edges.keys()].find((id) => ancestorsOf(edges, id).has(id));
  if (start === undefined) return undefined;
  const ways = new Map([[start, [start]]]);
  for (const [id, way] of ways) {
    for (const next of edges.get(id) ?? []) {
      if (next === start) return [...way, start];
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
  return undefined;
}

/** Parents first, and otherwise as written. */
function sorted(specs: NodeSpec[], edges: Edges): NodeSpec[] {
  const order = new Set<NodeSpec>();
  const visit = (spec: NodeSpec): void => {
    if (order.has(spec)) return;
    for (const parent of specs.filter(({ id }) => edges.get(spec.id)?.includes(id))) visit(parent);
    order.add(spec);
  };
  specs.forEach(visit);
  return [...order];
}

export function maySee({ read }: NodeSpec, { write }: NodeSpec): boolean {
  return read.length === 0 || write.some((theirs) => read.some((mine) => mayOverlap(mine, theirs)));
}

export function writesMayOverlap(a: Pick<NodeSpec, 'write'>, b: Pick<NodeSpec, 'write'>): boolean {
  return a.write.some((mine) => b.write.some((theirs) => mayOverlap(mine, theirs)));
}

/**
 * Orders a valid graph, and adds the edges that nobody has to write: the integration writer follows every other writer,
 * a writer follows and builds on an earlier one whose paths it may share, and a verifier of several writers follows
 * their integration.
 */
export function arrange(specs: NodeSpec[]): { spec: NodeSpec; after: string[] }[] {
  const edges = edgesOf(specs);
  const follow = (later: NodeSpec, earlier: NodeSpec): void => {
    if (!edges.get(later.id)?.includes(earlier.id)) edges.get(later.id)?.push(earlier.id);
  };
  const integrator = specs.find(isIntegrator);
  if (integrator) for (const writer of specs.filter(isWriter)) if (writer !== integrator) follow(integrator, writer);

  const writers = sorted(specs, edges).filter(isWriter);
  for (const [index, later] of writers.entries())
    for (const earlier of writers.slice(0, index)) if (writesMayOverlap(later, earlier)) follow(later, earlier);

  for (const verifier of specs.filter(({ kind }) => kind === 'verifier')) {
    const ancestors = ancestorsOf(edges, verifier.id);
    const checksSeveral = writers.filter(({ id }) => ancestors.has(id)).length > 1;
    if (integrator && checksSeveral && !ancestorsOf(edges, integrator.id).has(verifier.id))
      follow(verifier, integrator);
  }
  return sorted(specs, edges).map((spec) => ({ spec, after: edges.get(spec.id) ?? [] }));
}

/** The written edges, and those that `arrange` adds. */
export function arrangedEdges(specs: NodeSpec[]): Edges {
  return new Map(arrange(specs).map(({ spec, after }) => [spec.id, after]));
}

/** Whether any two nodes could run at the same time. */
export function hasParallelWork(specs: NodeSpec[]): boolean {
  const edges = arrangedEdges(specs);
  const waitsFor = (a: NodeSpec, b: NodeSpec): boolean =>
    ancestorsOf(edges, a.id).has(b.id) || a.resources.some((resource) => b.resources.includes(resource));
  const early = specs.filter(({ afterMerge }) => !afterMerge);
  return early.some((a) => early.some((b) => a !== b && !waitsFor(a, b) && !waitsFor(b, a)));
}
