import { findFenced } from '../fenced.ts';
import type { Feature } from '../issue/feature.ts';
import { isPlanning } from '../plan/state.ts';
import { advanceGraph, keepsCoordinatorWaiting, runnableNodes } from './advance.ts';
import { approveNode, commandNode, retryNodes } from './commands.ts';
import { readGraph, runGraph } from './rules.ts';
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
      needsWorkspace: activeGraph(work) !== undefined && node.start !== undefined,
    }));
  },
  isPreparing: (work) => work.unreadGraph !== undefined && !isPlanning(work),
  isMakingChange: (work) => activeGraph(work) !== undefined,
  delaysCoordinator: keepsCoordinatorWaiting,
  onApproved({ work }, { text, task }) {
    if (task && findFenced(text.body, GRAPH_BLOCK).length > 0) work.unreadGraph = task;
    else if (task && (work.unreadGraph || activeGraph(work)))
      for (const field of ['unreadGraph', 'graph', 'mode'] as const) delete work[field];
    retryNodes(work);
  },
  onNodeCommand: commandNode,
  onApproveCommand: ({ work }, id, { by, at }) =>
    id === 'plan' && !findNode(work, id) ? undefined : approveNode(work, id, by, Date.parse(at)),
  onRetry: retryNodes,
  onOpenSessions: advanceGraph,
  rules: { beforeSession: [readGraph, runGraph] },
};
