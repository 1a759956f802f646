import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { Staging } from '../../adapters/git/staging.ts';
import { wakeIssue } from '../../adapters/temporal/signals.ts';
import { advanceGraph } from '../../core/graph/advance.ts';
import { interruptEffect } from '../../core/graph/ends.ts';
import { meetConflict } from '../../core/graph/fan-in.ts';
import { isIntegrator } from '../../core/graph/spec.ts';
import { ancestors, findNode, type Graph, type GraphNode, writersAmong } from '../../core/graph/state.ts';
import { spendOf } from '../../core/record/spend.ts';
import type { Work } from '../../core/record/work.ts';
import { timingOf } from '../../core/workflow-inputs.ts';
import type { Base } from '../base.ts';
import { type Attempt, writeFenced } from '../session/attempt.ts';
import { compose, exportCommit, type StagingArea } from './compose.ts';

export interface NodeInGraph {
  graph: Graph;
  node: GraphNode;
}

export function nodeOf({ watch, node: spec }: Attempt, work: Work = watch.record.work): NodeInGraph {
  const node = findNode(work, spec?.id);
  if (!work.graph || !node) throw new Error(`The node "${spec?.id}" is no longer in the graph.`);
  return { graph: work.graph, node };
}

export async function openStagingArea(attempt: Attempt, { remote }: Base): Promise<StagingArea> {
  const { ports, watch, mirror, scratch, job } = attempt;
  const folder = await mkdtemp(join(scratch, 'staging-'));
  const staging = await Staging.create(folder, mirror, job.signal);
  return { ports, issue: watch.record, mirror, remote, staging, scratch: folder };
}

/** Changes the attempt's node, and shows the attempt the result at once. False when its session is no longer open. */
async function changeNode(attempt: Attempt, change: (found: NodeInGraph) => void): Promise<boolean> {
  let isOpen = false;
  const isOurs = await writeFenced(attempt, (lane, work, record) => {
    if (lane.session?.number === attempt.session.number) change(nodeOf(attempt, work));
    advanceGraph(record, work, attempt.ports.config.budget);
    isOpen = findNode(work, attempt.node?.id)?.session?.number === attempt.session.number;
  });
  if (!isOurs || !isOpen) return false;
  await attempt.watch.refresh();
  return !attempt.watch.unwanted.aborted;
}

/** Gives a node the tree that it starts from: the newest base with its ancestors' changes. False when it must not start. */
export async function setStartingTree(attempt: Attempt, base: Base, isPaidFor: boolean): Promise<boolean> {
  const { node: known, graph: before } = nodeOf(attempt);
  if (isPaidFor) return true;
  if (await failInterruptedEffect(attempt)) return false;
  const hasWork = known.checkpoint !== undefined || spendOf(attempt.watch.record, attempt.session.number) !== undefined;
  if (known.footing && (known.footing.base === base.head || (hasWork && !known.followsBase)))
    return !known.followsBase || changeNode(attempt, ({ node }) => delete node.followsBase);

  const area = await openStagingArea(attempt, base);
  const { sha, conflicts, culprit } = await compose(area, base.head, writersAmong(ancestors(before, known)));
  if (culprit && !isIntegrator(known.spec)) {
    const moment = { base: base.head, agent: attempt.watch.record.run.agent, now: Date.now() };
    await changeNode(attempt, ({ graph, node }) => meetConflict(graph, culprit, node, moment));
    return false;
  }
  const file = join(area.scratch, 'start.bundle');
  const bundle = sha === base.head ? undefined : await exportCommit(area, { sha, base: base.head }, file);
  const footing = { fence: attempt.fence, base: base.head, bundle };
  return changeNode(attempt, ({ node }) =>
    Object.assign(node, { footing, start: { sha, conflicts }, checkpoint: undefined, followsBase: undefined }),
  );
}

/** An earlier attempt began the effect and did not see it end. */
export async function failInterruptedEffect(attempt: Attempt): Promise<boolean> {
  if (!nodeOf(attempt).node.approval?.used) return false;
  await changeNode(attempt, ({ node }) => interruptEffect(node));
  return true;
}

/** Runs just before a node's agent starts. Returns false when it must not start. */
export async function beginNode(attempt: Attempt): Promise<boolean> {
  const { ports, watch } = attempt;
  const { repoId, repo, number } = watch.record;
  const useApproval = ({ node }: NodeInGraph): void => {
    if (node.approval) node.approval.used = true;
    node.begun ??= node.inputs;
  };
  // So that the Issue shows the node as running.
  await wakeIssue(ports.temporal, { repoId, repo, number }, timingOf(ports.config), 'node started');
  return nodeOf(attempt).node.spec.kind !== 'effect-owner' || changeNode(attempt, useApproval);
}
