import type { Conversation } from '../issue/conversation.ts';
import type { ActiveRecord } from '../issue/record.ts';
import { roleId } from '../issue/role.ts';
import { isPlanning } from '../plan/state.ts';
import { agentIsGone, type Facts, needsYou } from '../rule.ts';
import type { Settings } from '../settings.ts';
import type { Decision, NodeSession } from '../step.ts';
import { describeSession } from '../wording/session.ts';
import { listSome, oneLine } from '../wording/text.ts';
import { runnableFanIn, runnableNodes } from './advance.ts';
import { resourcesOf } from './fan-in.ts';
import { awaitingVerifiers } from './repairs.ts';
import { activeGraph, type Graph, type GraphNode, isActing, type NodeState, statesOf } from './state.ts';

const NOT_ACCEPTED =
  'Every node has passed, but the coordinator keeps revising the graph and has not accepted its work (budget.repairs). Comment /control retry to ask it again.';

/** What the graph's workflow is to keep running. */
export function openSessions({ run, work }: ActiveRecord, { agents }: Settings): NodeSession[] {
  const graph = activeGraph(work);
  const fanIn = runnableFanIn(work);
  const holding = (own: string[]): string[] => [...new Set([...own, ...(work.resources ?? [])])];
  if (graph && fanIn)
    return [
      {
        session: fanIn,
        node: roleId({ kind: 'fan-in' }),
        agent: '',
        endpoint: '',
        resources: holding(resourcesOf(graph)),
      },
    ];
  const sessionOf = (agent: string, { session, host }: Conversation): NodeSession => {
    const endpoint = agents[agent]?.endpoint ?? '';
    return { session: session?.number ?? 0, agent, endpoint, host, notBefore: session?.after?.notBefore };
  };
  const nodes = runnableNodes(work).map((node) => {
    return { ...sessionOf(node.spec.agent, node), node: node.spec.id, resources: holding(node.spec.resources) };
  });
  // What the coordinator decides could cut an effect short, so it waits for one that has begun.
  const isDeciding = graph && work.session && !work.blocker && !work.unreadGraph && !graph.nodes.some(isActing);
  return isDeciding ? [sessionOf(run.agent, work), ...nodes] : nodes;
}

export function readGraph({ record: { work } }: Facts): Decision | undefined {
  if (!work.unreadGraph || isPlanning(work)) return undefined;
  return { step: { name: 'plan' }, phase: 'queued', reason: "Reading the Issue's graph." };
}

/** Until the nodes' work is joined, the coordinator's sessions run beside theirs. */
export function runGraph(facts: Facts): Decision | undefined {
  const graph = activeGraph(facts.record.work);
  return graph && runNodes(facts, graph);
}

export function runVerifiers(facts: Facts): Decision | undefined {
  const graph = awaitingVerifiers(facts.record.work);
  return graph && runNodes(facts, graph);
}

function runNodes({ record, settings, priority }: Facts, graph: Graph): Decision {
  const { run, work } = record;
  const sessions = openSessions(record, settings);
  const gone = sessions.find(({ agent }) => agent && !Object.hasOwn(settings.agents, agent));
  if (gone) return agentIsGone(gone.agent);
  const step = { name: 'graph', ...priority } as const;
  if (runnableFanIn(work)) return { step, phase: 'working', reason: "Integrating the nodes' work." };
  const states = statesOf(graph);
  const awaited = [...states.values()].filter((state) => state === 'needs-approval');
  const problems = graph.nodes.flatMap((node) => problemOf(node, states.get(node.spec.id)) ?? []);
  const isOnlyApproval = problems.length > 0 && problems.length === awaited.length;
  if (sessions.length === 0)
    return needsYou(isOnlyApproval ? 'effect' : 'node', problems.slice(0, 3).join(' ') || NOT_ACCEPTED);
  const running = runnableNodes(work).map(
    ({ spec, session }) => spec.id + (session?.settingUp ? ' (set-up is running)' : ''),
  );
  const passed = [...states.values()].filter((state) => state === 'passed').length;
  const sentences = [
    work.session && sessions.some(({ node }) => !node) && describeSession(run.agent, work.session),
    graph.integrated
      ? 'The repair goes to the verifiers before it is published.'
      : `${passed} of ${graph.nodes.length} nodes have passed.`,
    running.length > 0 && `At work: ${listSome(running, 8)}.`,
  ];
  const reason = sentences.filter(Boolean).join(' ');
  return { step, phase: 'working', reason, ...(awaited.length > 0 && { need: 'effect' }) };
}

function problemOf({ spec: { id }, result, stoppedBy }: GraphNode, state?: NodeState): string | undefined {
  const why = oneLine(result?.reason ?? '', 250);
  if (state === 'needs-approval')
    return `The node "${id}" waits for a person to approve its effect outside the repository.`;
  if (state === 'stopped') return `The node "${id}" was stopped by ${stoppedBy}.`;
  if (state === 'rejected') return `The verifier "${id}" rejected the work: ${why}`;
  return state === 'failed' ? `The node "${id}" failed: ${why}` : undefined;
}
