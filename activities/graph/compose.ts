import { replay } from '../../adapters/git/merge.ts';
import { replayChange } from '../../adapters/git/replay.ts';
import { isIntegrator } from '../../core/graph/spec.ts';
import type { GraphNode, NodeChange } from '../../core/graph/state.ts';
import { stageCandidate } from '../candidate.ts';
import type { GitContext } from '../origin.ts';

export function stageChange(ctx: GitContext, { sha, base }: Pick<NodeChange, 'sha' | 'base'>): Promise<void> {
  return stageCandidate(ctx, { sha, parents: [base] });
}

export interface Composed {
  /** A commit on top of the base, or the base itself when nothing changed. With conflicts, its files hold markers. */
  sha: string;
  conflicts: string[];
  /** The first writer whose change did not apply. */
  culprit?: string | undefined;
}

/** The base with the changes of these writers, which are in the graph's order. */
export async function compose(ctx: GitContext, base: string, writers: GraphNode[]): Promise<Composed> {
  const { mirror, remote, staging } = ctx;
  await mirror.ensureCommit(remote, base);
  // The integration writer's tree has all the others in it, with their conflicts settled.
  const integrator = writers.find(({ spec }) => isIntegrator(spec));
  const composed: Composed = { sha: base, conflicts: [] };
  for (const { spec, result } of integrator ? [integrator] : writers) {
    if (!result?.change) continue;
    const { change } = result;
    await stageChange(ctx, change);
    const from = integrator ? change.base : change.start;
    const isWithdrawn = change.base !== base && !(await mirror.contains(base, change.base));
    const { tree, conflicts } = isWithdrawn
      ? await replayChange(staging, change.sha, [from], composed.sha)
      : await replay(staging, change.sha, from, composed.sha);
    composed.sha = await staging.draft(tree, base);
    composed.conflicts = [...new Set([...composed.conflicts, ...conflicts])];
    if (conflicts.length > 0) composed.culprit ??= spec.id;
  }
  return composed;
}
