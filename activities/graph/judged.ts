import { shortDigest } from '../../adapters/digest.ts';
import { type Change, changesBetween, matcher } from '../../adapters/git/changes.ts';
import { type Judged, verifiersOf } from '../../core/graph/repairs.ts';
import { ancestors, type Graph, type GraphNode } from '../../core/graph/state.ts';
import type { Candidate } from '../../core/issue/state.ts';
import type { GitContext } from '../origin.ts';
import type { Ports } from '../ports.ts';
import { stageChange } from './compose.ts';

/** What each verifier had before it when it accepted. */
export async function judgedSoFar(ctx: GitContext, graph: Graph): Promise<Judged> {
  const judged: Judged = {};
  for (const node of verifiersOf(graph)) {
    const [sha, base] = [node.start?.sha, node.startingCommit?.base];
    if (!sha || !base) continue;
    await stageChange(ctx, { sha, base });
    judged[node.spec.id] = digestOfInputs(graph, node, await changesBetween(ctx.staging, base, sha));
  }
  return judged;
}

/** A verifier's inputs are all that it can see, but for what belongs to writers that it does not check. */
function digestOfInputs(graph: Graph, verifier: GraphNode, changes: Change[]): string {
  const { read } = verifier.spec;
  const writtenBy = (nodes: GraphNode[]): string[] => nodes.flatMap(({ spec }) => spec.write);
  const [isChecked, isWritten] = [matcher(writtenBy(ancestors(graph, verifier))), matcher(writtenBy(graph.nodes))];
  const isSeen = matcher(read.length > 0 ? read : ['**']);
  return shortDigest(changes.filter(({ path }) => isSeen(path) && (isChecked(path) || !isWritten(path))));
}

/** For a commit that has passed its checks: has the verifiers run again whose inputs an agent has changed in it. */
export async function chooseVerifiers(
  { ports, record, staging, base }: GitContext<Ports<'records'>> & { base: { head: string } },
  { sha, parents, result }: Candidate,
  fork: string | undefined,
): Promise<void> {
  const { graph, edits } = record.work;
  const isAgents = parents.length > 0 && (result !== undefined || edits.unpublished);
  if (!graph?.integrated || !isAgents) return;
  const changes = await changesBetween(staging, fork ?? base.head, sha);
  const judged = Object.fromEntries(
    verifiersOf(graph).map((node) => [node.spec.id, digestOfInputs(graph, node, changes)]),
  );
  await ports.records.apply(record, { type: 'repair-checked', sha, judged });
}
