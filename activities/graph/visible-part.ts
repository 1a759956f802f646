// A node with `read` paths works in a repository of its own, which holds only the files that it may see.
import { changesBetween } from '../../adapters/git/changes.ts';
import { commitPart, mirrorOf, type Part } from '../../adapters/git/partial-copy.ts';
import type { Staging } from '../../adapters/git/staging.ts';
import { Workspace } from '../../adapters/workspaces/workspace.ts';
import type { GraphNode } from '../../core/graph/state.ts';
import type { Base } from '../origin.ts';
import type { Attempt } from '../session/attempt.ts';
import { stageChange } from './compose.ts';
import { nodeOf, openStaging } from './start-node.ts';

function partOf({ start, startingCommit }: GraphNode): Part | undefined {
  return start?.visible && startingCommit && { base: startingCommit.base, start: start.sha, patterns: start.visible };
}

/** Moves the attempt's workspace onto that repository, and returns the base to build it from. */
export async function narrowToPart(attempt: Attempt, base: Base): Promise<Base | undefined> {
  const part = partOf(nodeOf(attempt).node);
  if (!part) return undefined;
  const ctx = await openStaging(attempt, base);
  await stageChange(ctx, { sha: part.start, base: part.base });
  const head = await commitPart(ctx.staging, part);
  const mirror = await mirrorOf(ctx.staging, head, base.upstream.baseBranch, ctx.scratch);
  attempt.workspace = new Workspace({ ...attempt.workspace.checkout.place, mirror });
  // A service would need files that are not there.
  const policy = { ...base.policy, services: {} };
  return { ...base, head, policy, upstream: { ...base.upstream, mirror }, isPartial: true };
}

/** Reads a node's saved work as a tree of the whole repository. Its starting commit must be staged. */
export async function importWork(staging: Staging, node: GraphNode, bundle: string): Promise<string> {
  const part = partOf(node);
  if (!part) return staging.treeOf(await staging.import(bundle));
  const seen = await commitPart(staging, part);
  const changes = await changesBetween(staging, seen, await staging.import(bundle));
  const files = changes.map(({ path, mode, blob }) => ({ path, mode, id: blob }));
  return staging.treeOf(await staging.draftWith(part.start, files));
}
