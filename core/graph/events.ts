import { addMessage, needsSession } from '../issue/conversation.ts';
import type { AttemptId } from '../issue/events.ts';
import { type Context, type Handler, type Handlers, on } from '../issue/handler.ts';
import { type IssueRecord, isActive, type Work } from '../issue/record.ts';
import { roleId } from '../issue/role.ts';
import { closeSession, coordinatorsSession, ofOpenSession, openSession } from '../issue/sessions.ts';
import type { Blocker } from '../issue/state.ts';
import { awaitingVerdict } from '../issue/verification.ts';
import { takeAnswer } from './acceptance.ts';
import { advanceGraph, runnableFanIn } from './advance.ts';
import { type Direction, direct } from './commands.ts';
import { endNodeSession, interruptEffect, type NodeEnd } from './ends.ts';
import { endFanIn, type FanInEnd, handleConflict } from './fan-in.ts';
import { MAX_MESSAGES, MAX_NOTES } from './limits.ts';
import { acceptPlan, type GraphPlan } from './plan.ts';
import { type Judged, noteRepair } from './repairs.ts';
import { activeGraph, findNode, type Graph, type GraphNode } from './state.ts';

export interface Revision {
  plan?: GraphPlan | undefined;
  /** The plan only adds a specialist. */
  addsSpecialist?: boolean;
  directions?: Direction[];
}

export type GraphEvent =
  /** These four answer the graph in the approved text, whose message is `task`. */
  | { type: 'graph-accepted'; task: string; plan: GraphPlan }
  | { type: 'graph-skipped'; task: string; reason: string }
  | { type: 'resources-named'; task: string; resources: string[] }
  | { type: 'graph-blocked'; task: string; blocker: Blocker }
  /** These two end a session of the coordinator. Without a plan or directions, the graph goes on as it is. */
  | ({ type: 'graph-proposed'; attempt: AttemptId; seen: string[] } & Revision)
  /** `note` is the id of a message that tells it to do the work itself. */
  | { type: 'proposal-declined'; attempt: AttemptId; seen: string[]; reason: string; note: string }
  /** Without `from`, it keeps the tree that it has. */
  | { type: 'node-tree-ready'; attempt: AttemptId; from?: Required<Pick<GraphNode, 'startingCommit' | 'start'>> }
  | { type: 'node-tree-conflicted'; attempt: AttemptId; writer: string; base: string }
  | { type: 'effect-began' | 'effect-interrupted'; attempt: AttemptId }
  | { type: 'node-ended'; attempt: AttemptId; end: NodeEnd; seen: string[] }
  | { type: 'note-shared'; attempt: AttemptId; text: string }
  | { type: 'coordinator-told'; attempt: AttemptId; message: string }
  | { type: 'repair-checked'; sha: string; judged: Judged }
  | { type: 'fan-in-started'; session: number }
  | { type: 'fan-in-ended'; session: number; attempt: number; end: FanInEnd };

function withUnreadGraph(record: IssueRecord, { task }: { task: string }): Work | false {
  return isActive(record) && record.work.unreadGraph === task && record.work;
}

/** The graph, while this session is to join its nodes' work. */
export function dueFanIn(record: IssueRecord, { session }: { session: number }): Graph | false | undefined {
  return isActive(record) && runnableFanIn(record.work) === session && record.work.graph;
}

function runningNode(record: IssueRecord, { attempt }: { attempt: AttemptId }): GraphNode | undefined {
  return ofOpenSession(record, findNode(record.work, roleId(attempt.role)), attempt);
}

/** Changes the node whose session this attempt runs, and then lets the graph go on. */
function onNode<Event extends { attempt: AttemptId }>(
  change: (node: GraphNode, event: Event, context: Context) => unknown,
): Handler<Event> {
  return on(runningNode, (node, event, context) => {
    change(node, event, context);
    advanceGraph(context);
  });
}

export const graphHandlers: Handlers<GraphEvent> = {
  'graph-accepted': on(withUnreadGraph, (work, { plan }, context) => {
    acceptPlan(context, plan);
    work.resources = plan.resources;
    delete work.unreadGraph;
    // The coordinator still gets the task, but only once something else wakes it.
    for (const message of work.messages) if (message.kind === 'task') message.wakes = false;
    if (!needsSession(work)) delete work.session;
    advanceGraph(context);
  }),
  'graph-skipped': on(withUnreadGraph, (work, { reason }) => {
    delete work.unreadGraph;
    work.mode = { name: 'LINEAR', reason: `The Issue's graph is not run. ${reason}` };
  }),
  'resources-named': on(withUnreadGraph, (work, { resources }) => {
    for (const field of ['unreadGraph', ...(activeGraph(work) ? (['graph', 'mode'] as const) : [])] as const)
      delete work[field];
    work.resources = resources;
  }),
  'graph-blocked': on(withUnreadGraph, (work, { blocker }) => (work.blocker = blocker)),
  'graph-proposed': on(coordinatorsSession, (work, { seen, plan, addsSpecialist, directions = [] }, context) => {
    closeSession(work, seen);
    const running = activeGraph(work);
    const isRevised = plan !== undefined || directions.length > 0;
    if (running) takeAnswer(running, addsSpecialist ? 'asks-specialist' : isRevised ? 'revises' : 'accepts');
    if (running && addsSpecialist) running.hasSpecialist = true;
    if (plan) acceptPlan(context, plan);
    for (const direction of directions) direct(work, direction);
    advanceGraph(context);
  }),
  'proposal-declined': on(coordinatorsSession, (work, { seen, reason, note }, { record }) => {
    closeSession(work, seen);
    work.mode = { name: 'LINEAR', reason: `The agent proposed a graph, which is not run. ${reason}` };
    addMessage(work, { id: note, kind: 'note', by: 'Control', wakes: true });
    openSession(record, work, 'task');
  }),
  'node-tree-ready': onNode((node, { from }) => {
    delete node.followsBase;
    if (from) Object.assign(node, from, { checkpoint: undefined });
  }),
  'node-tree-conflicted': onNode((node, { writer, base }, context) => {
    const { graph } = context.record.work;
    if (graph) handleConflict(context, graph, { writer, base, reader: node });
  }),
  'effect-began': onNode((node) => {
    if (node.approval) node.approval.used = true;
    node.begun ??= node.inputs;
  }),
  'effect-interrupted': onNode(interruptEffect),
  'node-ended': onNode((node, { end, seen }, context) => endNodeSession(context, node, end, seen)),
  'note-shared': on(
    (record, event) => {
      const node = runningNode(record, event);
      return node && new Set([...(node.notes ?? []), event.text]).size <= MAX_NOTES && node;
    },
    (node, { text }) => (node.notes = [...new Set([...(node.notes ?? []), text])]),
  ),
  'coordinator-told': on(
    (record, event) => {
      const node = runningNode(record, event);
      const isSent = record.work.messages.some(({ id }) => id === event.message);
      return node && (isSent || (node.sent ?? 0) < MAX_MESSAGES) && { node, isSent };
    },
    ({ node, isSent }, { message }, { record }) => {
      if (!isSent) node.sent = (node.sent ?? 0) + 1;
      addMessage(record.work, { id: message, kind: 'note', by: node.spec.id, wakes: true });
    },
  ),
  'repair-checked': on(
    (record, event) => awaitingVerdict(record, event) && record.work.graph,
    (graph, { sha, judged }) => noteRepair(graph, sha, judged),
  ),
  'fan-in-started': on(dueFanIn, (_, __, { record }) => (record.lastAttempt += 1)),
  'fan-in-ended': on(
    (record, event) => record.lastAttempt === event.attempt && dueFanIn(record, event),
    (graph, { attempt, end }, context) => {
      delete graph.fanIn;
      endFanIn(context, graph, end, attempt);
      advanceGraph(context);
    },
  ),
};
