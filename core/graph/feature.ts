import { findFenced } from '../fenced.ts';
import type { Feature } from '../issue/feature.ts';
import { isPlanning } from '../plan/state.ts';
import { nodeActions } from './actions.ts';
import { advanceGraph, keepsCoordinatorWaiting, runnableNodes } from './advance.ts';
import { noteMerge, performEffects, readEffectCommands, withdraw } from './after-merge.ts';
import { approveNode, commandNode, retryNodes } from './commands.ts';
import { graphAtWork, withoutFiles } from './repairs.ts';
import { withResources } from './resources.ts';
import { readGraph, runGraph, runVerifiers } from './rules.ts';
import { GRAPH_BLOCK } from './spec.ts';
import { activeGraph, findNode } from './state.ts';

export const graphs: Feature = {
  participants(work) {
    const runnable = runnableNodes(work);
    return (work.graph?.nodes ?? []).map((node) => ({
      role: { kind: 'node', id: node.spec.id },
      conversation: node,
      agent: node.spec.agent,
      attempt: node.attempt,
      mayRun: runnable.includes(node),
      needsWorkspace: graphAtWork(work) !== undefined && node.start !== undefined,
    }));
  },
  isPreparing: (work) => work.unreadGraph !== undefined && !isPlanning(work),
  isMakingChange: (work) => activeGraph(work) !== undefined,
  pathsToKeepTo: ({ graph }) =>
    graph?.integrated ? graph.bounds && { name: "the Issue's graph", patterns: graph.bounds } : undefined,
  delaysCoordinator: keepsCoordinatorWaiting,
  onApproved({ work }, { text, task }) {
    withdraw(work.graph?.nodes ?? []);
    if (task) delete work.resources;
    if (task && work.graph?.task === '') work.graph.task = task;
    if (task && findFenced(text.body, GRAPH_BLOCK).length > 0) work.unreadGraph = task;
    else if (task && (work.unreadGraph || activeGraph(work)))
      for (const field of ['unreadGraph', 'graph', 'mode'] as const) delete work[field];
    retryNodes(work);
  },
  actions: nodeActions,
  onNodeCommand: commandNode,
  onApproveCommand: ({ work }, id, { by, at }) =>
    id === 'plan' && !findNode(work, id) ? undefined : approveNode(work, id, by, Date.parse(at)),
  onComments: readEffectCommands,
  onMerged: noteMerge,
  onExpired({ graph, mode, delivery }, after) {
    if (graph?.integrated && delivery.head) Object.assign(after, { mode, graph: withoutFiles(graph) });
  },
  onDecided: withResources,
  onRetry: retryNodes,
  onOpenSessions: advanceGraph,
  rules: { beforeSession: [readGraph, runGraph], beforePublish: [runVerifiers], afterRun: [performEffects] },
};
