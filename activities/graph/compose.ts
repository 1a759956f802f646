import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { replay } from '../../adapters/git/merge.ts';
import type { Mirror, Remote } from '../../adapters/git/mirror.ts';
import { replayChange } from '../../adapters/git/replay.ts';
import type { Staging } from '../../adapters/git/staging.ts';
import { isIntegrator } from '../../core/graph/spec.ts';
import type { GraphNode, NodeChange } from '../../core/graph/state.ts';
import type { IssueRef } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { importStored } from '../candidate.ts';
import type { Ports } from '../ports.ts';

/** Where git works on the nodes' changes, out of every agent's reach. */
export interface StagingArea<Given = Ports<'store'>> {
  ports: Given;
  issue: IssueRef;
  mirror: Mirror;
  remote: Remote;
  staging: Staging;
  scratch: string;
}

export async function importCommit(area: StagingArea, { sha, base }: Pick<NodeChange, 'sha' | 'base'>): Promise<void> {
  const { ports, issue, mirror, remote, staging, scratch } = area;
  await mirror.ensureCommit(remote, base);
  const file = join(scratch, `${sha}.bundle`);
  if (sha !== base && !existsSync(file)) await importStored(ports, staging, { issue, sha }, file);
}

/** Puts a commit into the store, and leaves its bundle in `file`. Returns its key. */
export async function exportCommit(
  { ports, issue, staging }: StagingArea,
  { sha, base }: Pick<NodeChange, 'sha' | 'base'>,
  file: string,
): Promise<string> {
  const key = keys.candidate(issue, sha);
  await staging.bundle(sha, [base], file);
  await ports.store.upload(key, file);
  return key;
}

export interface Composed {
  /** A commit on top of the base, or the base itself when nothing changed. With conflicts, its files hold markers. */
  sha: string;
  conflicts: string[];
  /** The first writer whose change did not apply. */
  culprit?: string | undefined;
}

/** The base with the changes of these writers, which are in the graph's order. */
export async function compose(area: StagingArea, base: string, writers: GraphNode[]): Promise<Composed> {
  const { mirror, remote, staging } = area;
  await mirror.ensureCommit(remote, base);
  // The integration writer's tree has all the others in it, with their conflicts settled.
  const integrator = writers.find(({ spec }) => isIntegrator(spec));
  const composed: Composed = { sha: base, conflicts: [] };
  for (const { spec, result } of integrator ? [integrator] : writers) {
    if (!result?.change) continue;
    const { change } = result;
    await importCommit(area, change);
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
