import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { forkPointIfAny } from '../../adapters/git/measure.ts';
import { Staging } from '../../adapters/git/staging.ts';
import { removeWorkspace } from '../../adapters/workspaces/workspace.ts';
import type { NodeEnd } from '../../core/graph/ends.ts';
import type { GraphEvent } from '../../core/graph/events.ts';
import { visiblePathsFor } from '../../core/graph/fan-in.ts';
import { isIntegrator } from '../../core/graph/spec.ts';
import { ancestors, findNode, type Graph, type GraphNode, writersAmong } from '../../core/graph/state.ts';
import { roleId } from '../../core/issue/role.ts';
import { spendOf } from '../../core/issue/spend.ts';
import type { Candidate } from '../../core/issue/state.ts';
import { NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { stageCandidate, storeCandidate } from '../candidate.ts';
import type { CheckContext } from '../checks.ts';
import type { Base } from '../origin.ts';
import { wake } from '../ports.ts';
import type { Attempt } from '../session/attempt.ts';
import { type Composed, compose } from './compose.ts';

export function nodeOf({ watch, id }: Attempt): { graph: Graph; node: GraphNode } {
  const { work } = watch.record;
  const node = findNode(work, roleId(id.role));
  if (!work.graph || !node) throw new Error(`The node "${roleId(id.role)}" is no longer in the graph.`);
  return { graph: work.graph, node };
}

export async function openStaging({ ports, watch, mirror, scratch, job }: Attempt, base: Base): Promise<CheckContext> {
  const folder = await mkdtemp(join(scratch, 'staging-'));
  const staging = await Staging.create(folder, mirror, job.signal);
  return { ports, record: watch.record, mirror, remote: base.remote, staging, scratch: folder, base };
}

/** Applies the event, and shows the attempt the result at once. Returns an end when its session is no longer wanted. */
async function changeNode({ ports, watch }: Attempt, event: GraphEvent): Promise<StepEnd | undefined> {
  const { stale } = await ports.records.apply(watch.record, event);
  await watch.refresh();
  return stale || watch.unwanted.aborted ? NOT_NEEDED : undefined;
}

/** Gives a node the tree that it starts from: the newest base with its ancestors' changes, or a repair to judge. */
export async function setStartingTree(attempt: Attempt, base: Base, isPaidFor: boolean): Promise<StepEnd | undefined> {
  const { ports, watch, id } = attempt;
  const { node, graph } = nodeOf(attempt);
  if (isPaidFor) return undefined;
  if (node.approval?.used) return failInterruptedEffect(attempt);
  const hasWork = node.checkpoint !== undefined || spendOf(watch.record, id.session) !== undefined;
  if (node.startingCommit && (node.startingCommit.base === base.head || (hasWork && !node.followsBase)))
    return node.followsBase ? changeNode(attempt, { type: 'node-tree-ready', attempt: id }) : undefined;

  const ctx = await openStaging(attempt, base);
  const { candidate } = watch.record.work.change;
  const tree =
    graph.integrated && candidate
      ? await asOneCommit(ctx, candidate)
      : { ...(await compose(ctx, base.head, writersAmong(ancestors(graph, node)))), on: base.head };
  const { sha, conflicts, culprit: writer, on } = tree;
  if (writer && !isIntegrator(node.spec))
    return ports.records.endStep(watch.record, { type: 'node-tree-conflicted', attempt: id, writer, base: base.head });
  const bundle = sha === on ? undefined : await storeCandidate(ctx, { sha, parents: [on] });
  const start = { sha, conflicts, visible: visiblePathsFor(graph, node) };
  const from = { startingCommit: { attempt: id.number, base: on, bundle }, start };
  return changeNode(attempt, { type: 'node-tree-ready', attempt: id, from });
}

/** The whole change up to a repair, on the commit of the base that it branches from. */
async function asOneCommit(ctx: CheckContext, candidate: Candidate): Promise<Composed & { on: string }> {
  const { staging, base } = ctx;
  await stageCandidate(ctx, candidate);
  const on = (await forkPointIfAny(staging, base.head, candidate.sha)) ?? base.head;
  return { sha: await staging.draft(await staging.treeOf(candidate.sha), on), conflicts: [], on };
}

/** For when an earlier attempt began the effect and did not see it end. */
export function failInterruptedEffect({ ports, watch, id }: Attempt): Promise<StepEnd> {
  return ports.records.endStep(watch.record, { type: 'effect-interrupted', attempt: id });
}

export async function beginNode(attempt: Attempt): Promise<StepEnd | undefined> {
  const { ports, watch, id } = attempt;
  // So that the Issue shows the node as running.
  await wake(ports, watch.record, 'node started');
  if (nodeOf(attempt).node.spec.kind !== 'effect-owner') return undefined;
  return changeNode(attempt, { type: 'effect-began', attempt: id });
}

export async function finishNode(attempt: Attempt, end: NodeEnd, seen: string[] = []): Promise<StepEnd> {
  const { ports, watch, id, workspace } = attempt;
  const ended = await ports.records.endStep(watch.record, { type: 'node-ended', attempt: id, end, seen });
  const node = findNode((await ports.records.load(watch.record)).work, roleId(id.role));
  // If the node runs again, it is restored from its checkpoint.
  if (ended !== NOT_NEEDED && node?.result?.outcome === 'passed') await removeWorkspace(workspace.folder);
  return ended;
}
