import type { StartingCommit } from '../issue/conversation.ts';
import type { Context } from '../issue/handler.ts';
import type { Blocker, Candidate } from '../issue/state.ts';
import { oneLine, plural } from '../wording/text.ts';
import { conclude, failure, sendBack } from './ends.ts';
import { findClash } from './paths.ts';
import { setNodes } from './plan.ts';
import { type Judged, verifiersOf } from './repairs.ts';
import { forget } from './sessions.ts';
import { isIntegrator, type NodeSpec } from './spec.ts';
import { ancestors, type Graph, type GraphNode, inputsOf, isDoneForGood, writersAmong } from './state.ts';

/** What the nodes' work was joined on, and what git showed of each node there. */
export interface FanInFacts {
  /** The newest commit of the base. */
  base: string;
  /** The nodes under whose `stale_if` paths the base has changed since they began. */
  stale: string[];
  /** The paths that each writer changed. */
  written: Record<string, string[]>;
}

export type FanInEnd =
  | { kind: 'blocked'; blocker: Blocker }
  | (FanInFacts &
      (
        | { kind: 'nodes-rejected' }
        | { kind: 'conflict'; writer: string }
        /** `note` is the id of a message with the output. */
        | { kind: 'checks-failed'; note: string; reason: string }
        /** `made` is absent when the nodes changed nothing. */
        | { kind: 'integrated'; made?: { candidate: Candidate; startingCommit: StartingCommit; judged: Judged } }
      ));

/** `attempt` is the one whose stored result describes the work. */
export function endFanIn(context: Context, graph: Graph, end: FanInEnd, attempt: number): void {
  const { work } = context.record;
  if (end.kind === 'blocked') work.blocker = end.blocker;
  else if (rejectNodes(graph, end)) return;
  else if (end.kind === 'conflict') handleConflict(context, graph, end);
  else if (end.kind === 'checks-failed') repairIntegration(context, graph, end.note, end.reason);
  else if (end.kind === 'integrated') {
    // From here the work goes on as one agent's would: `verify`, the pull request, and the coordinator for repairs.
    graph.integrated = true;
    // A node's message that the budget could not pay for is of no use now, and must not hold up its work.
    for (const message of work.messages) if (message.kind === 'note') message.wakes = false;
    graph.span &&= { ...graph.span, until: context.now, lastSession: context.record.lastSession };
    if (end.made) {
      for (const node of verifiersOf(graph)) node.judged = end.made.judged[node.spec.id];
      work.change = { state: 'verifying', candidate: end.made.candidate };
      work.startingCommit = end.made.startingCommit;
      work.edits.unpublished = true;
    } else {
      const reason = 'The graph finished with no change, so there is no pull request.';
      work.blocker = { kind: 'no-change', reason, result: attempt };
    }
  }
}

/** Sends back the nodes whose work cannot be joined. Returns whether there were any. */
export function rejectNodes(graph: Graph, facts: FanInFacts): boolean {
  return rejectStale(graph, facts) || rejectOverlap(graph, facts);
}

function rejectStale({ nodes }: Graph, { base, stale: ids }: FanInFacts): boolean {
  const stale = nodes.filter((node) => !isDoneForGood(node) && ids.includes(node.spec.id));
  for (const node of stale) {
    // A force push can take the base back to this commit, which then would not count as a new input.
    if (node.staleAt === base) forget(node);
    node.staleAt = base;
  }
  return stale.length > 0;
}

/** Of two writers that changed one file without either having seen the other, the later is rejected. */
function rejectOverlap(graph: Graph, { written }: FanInFacts): boolean {
  const pathsOf = ({ spec }: GraphNode): string[] => written[spec.id] ?? [];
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

/** Git cannot apply the change of `writer` to the tree of `reader`, or to the final one. */
type Conflict = { writer: string; base: string; reader?: GraphNode };

export function handleConflict(context: Context, graph: Graph, { writer: writerId, base, reader }: Conflict): void {
  const writer = graph.nodes.find(({ spec }) => spec.id === writerId);
  const isForAll = !reader || (reader.spec.kind === 'verifier' && writersAmong(ancestors(graph, reader)).length > 1);
  if (isForAll && !graph.nodes.some(({ spec }) => isIntegrator(spec))) addIntegrator(context, graph);
  else if (writer && writer.staleAt !== base) writer.staleAt = base;
  else if (writer) conclude(writer, failure('Its change does not apply together with the others.'));
}

/** The checks that passed for each writer fail on their work together. `note` has the output. */
function repairIntegration(context: Context, graph: Graph, note: string, failed: string): void {
  const known = graph.nodes.find(({ spec }) => isIntegrator(spec));
  const integrator = known ?? addIntegrator(context, graph);
  if (integrator.repairs >= context.settings.budget.repairs) {
    const tries = `${plural(integrator.repairs, 'repair')} (budget.repairs)`;
    conclude(integrator, failure(`On the integrated tree, ${failed} after ${tries}.`));
    return;
  }
  // Setting the inputs keeps `refresh` from dropping the note as out of date.
  Object.assign(integrator, { inputs: inputsOf(graph, integrator), mends: true, followsBase: true });
  sendBack(integrator, note);
}

function addIntegrator({ record, now }: Context, graph: Graph): GraphNode {
  const { agent = '' } = record.run;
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

/** Undefined for a node that sees the whole repository. The integration writer may have to mend any writer's files. */
export function visiblePathsFor(graph: Graph, { spec }: GraphNode): string[] | undefined {
  if (spec.read.length === 0) return undefined;
  return [...spec.read, ...(isIntegrator(spec) ? writePathsOf(graph) : spec.write)];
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
