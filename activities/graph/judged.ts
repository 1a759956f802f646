import { type Change, changesBetween, matcher } from '../../adapters/git/changes.ts';
import type { Staging } from '../../adapters/git/staging.ts';
import { type Judged, verifiersOf } from '../../core/graph/repairs.ts';
import { ancestors, type Graph, type GraphNode } from '../../core/graph/state.ts';
import type { Candidate } from '../../core/issue/state.ts';
import { shortDigest } from '../digest.ts';
import type { GitContext } from '../origin.ts';
import type { Ports } from '../ports.ts';

export async function judgedParts(staging: Staging, graph: Graph, from: string, sha: string): Promise<Judged> {
  const verifiers = verifiersOf(graph);
  const changes = verifiers.length > 0 ? await changesBetween(staging, from, sha) : [];
  return Object.fromEntries(
    verifiers.map((node) => [node.spec.id, shortDigest(changes.filter(isInputOf(graph, node)))]),
  );
}

/** All that a verifier can see, but for what belongs to writers that it does not check. */
function isInputOf(graph: Graph, verifier: GraphNode): (change: Change) => boolean {
  const { read, staleIf } = verifier.spec;
  const writtenBy = (nodes: GraphNode[]): string[] => nodes.flatMap(({ spec }) => spec.write);
  const isChecked = matcher([...writtenBy(ancestors(graph, verifier)), ...staleIf]);
  const [isWritten, isSeen] = [matcher(writtenBy(graph.nodes)), matcher(read)];
  return ({ path }) => (read.length > 0 ? isSeen(path) : isChecked(path) || !isWritten(path));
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
  const judged = await judgedParts(staging, graph, fork ?? base.head, sha);
  await ports.records.apply(record, { type: 'repair-checked', sha, judged });
}
