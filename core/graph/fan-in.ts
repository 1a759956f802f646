import type { Footing } from '../record/lane.ts';
import type { Candidate, Work } from '../record/work.ts';
import type { Budget } from '../settings.ts';
import { oneLine, plural } from '../wording/text.ts';
import { forget } from './advance.ts';
import { conclude, failure, sendBack } from './ends.ts';
import { findClash } from './paths.ts';
import { setNodes } from './plan.ts';
import { isIntegrator, type NodeSpec } from './spec.ts';
import { ancestors, type Graph, type GraphNode, inputsOf, isDoneForGood, writersAmong } from './state.ts';

export interface Moment {
  /** The newest commit of the base. */
  base: string;
  /** The agent of an integration writer that Control has to add. */
  agent: string;
  now: number;
}

/** `isTouched` says whether the base has changed under a node's `stale_if` paths since it began. Returns whether any. */
export function moveBase({ nodes }: Graph, base: string, isTouched: (node: GraphNode) => boolean): boolean {
  const stale = nodes.filter((node) => !isDoneForGood(node) && isTouched(node));
  for (const node of stale) {
    // A force push can take the base back to this commit, which then would not count as a new input.
    if (node.staleAt === base) forget(node);
    node.staleAt = base;
  }
  return stale.length > 0;
}

/** Of two writers that changed one file without either having seen the other, the later is rejected. */
export function rejectOverlap(graph: Graph, pathsOf: (writer: GraphNode) => string[]): boolean {
  const writers = writersAmong(graph.nodes);
  for (const [index, later] of writers.entries()) {
    for (const earlier of writers.slice(0, index).filter((other) => !ancestors(graph, later).includes(other))) {
      const path = findClash(pathsOf(later), pathsOf(earlier));
      if (path === undefined) continue;
      conclude(later, failure(`It changed ${oneLine(path, 100)}, and so did "${earlier.spec.id}".`));
      return true;
    }
  }
  return false;
}

/** Git cannot apply the change of `writerId` to the tree of `reader`, or to the final one. */
export function meetConflict(graph: Graph, writerId: string, reader: GraphNode | undefined, moment: Moment): void {
  const writer = graph.nodes.find(({ spec }) => spec.id === writerId);
  const isForAll = !reader || (reader.spec.kind === 'verifier' && writersAmong(ancestors(graph, reader)).length > 1);
  if (isForAll && !graph.nodes.some(({ spec }) => isIntegrator(spec))) addIntegrator(graph, moment);
  else if (writer && writer.staleAt !== moment.base) writer.staleAt = moment.base;
  else if (writer) conclude(writer, failure('Its change does not apply together with the others.'));
}

/** The checks that passed for each writer fail on their work together. `note` has the output. */
export function mendWhole(graph: Graph, note: string, failed: string, budget: Budget, moment: Moment): void {
  const known = graph.nodes.find(({ spec }) => isIntegrator(spec));
  const integrator = known ?? addIntegrator(graph, moment);
  if (integrator.repairs >= budget.repairs) {
    const tries = `${plural(integrator.repairs, 'repair')} (budget.repairs)`;
    conclude(integrator, failure(`On the integrated tree, ${failed} after ${tries}.`));
    return;
  }
  // With its inputs set, a new one does not take the note for that of an earlier life.
  Object.assign(integrator, { inputs: inputsOf(graph, integrator), mends: true, followsBase: true });
  sendBack(integrator, note);
}

function addIntegrator(graph: Graph, { agent, now }: Moment): GraphNode {
  let id = 'integration';
  while (graph.nodes.some(({ spec }) => spec.id === id)) id += '-2';
  const spec: NodeSpec = {
    ...{ id, agent, role: 'integration-writer', kind: 'integration-writer', access: 'write' },
    objective: "Make the writers' changes work together on this base, keeping the intent of each. Change nothing else.",
    instructions: '',
    write: writePathsOf(graph),
    resources: resourcesOf(graph),
    ...{ needs: [], read: [], prohibited: [], verify: [], staleIf: [] },
  };
  setNodes(graph, [...graph.nodes, { spec, digest: id }], now);
  return graph.nodes.find((node) => node.spec === spec) as GraphNode;
}

function writePathsOf({ nodes }: Graph): string[] {
  return [...new Set(nodes.flatMap(({ spec }) => spec.write))];
}

/** The patterns that a node may write under. It may also settle the files that conflict in its tree. */
export function writePathsFor(graph: Graph, { spec, mends }: GraphNode): string[] {
  return mends ? writePathsOf(graph) : spec.write;
}

/** An effect owner's checks are about its effect, not about the tree. */
function withFocusedChecks({ nodes }: Graph): NodeSpec[] {
  return nodes.flatMap(({ spec }) => (spec.verify.length > 0 && spec.kind !== 'effect-owner' ? spec : []));
}

export function focusedChecksOf(graph: Graph): string[] {
  return [...new Set(withFocusedChecks(graph).flatMap(({ verify }) => verify))];
}

/** What must be locked while those checks run. */
export function resourcesOf(graph: Graph): string[] {
  return [...new Set(withFocusedChecks(graph).flatMap(({ resources }) => resources))];
}

/** From here the work goes on as one agent's would: `verify`, the pull request, and the coordinator for repairs. */
export function integrate(
  work: Work,
  graph: Graph,
  report: number,
  made?: { candidate: Candidate; footing: Footing },
): void {
  graph.integrated = true;
  delete graph.fanIn;
  delete work.verdict;
  if (made) Object.assign(work, made, { unpublished: true });
  else
    work.hold = {
      kind: 'no-change',
      reason: 'The graph finished with no change, so there is no pull request.',
      result: report,
    };
}
