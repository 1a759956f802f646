import type { Work } from '../issue/record.ts';
import { roleId } from '../issue/role.ts';
import { isPlanning } from '../plan/state.ts';
import { agentIsGone, type Facts, needsYou } from '../rule.ts';
import type { Settings } from '../settings.ts';
import type { Decision, NodeSession } from '../step.ts';
import { listSome, oneLine } from '../wording/text.ts';
import { runnableFanIn, runnableNodes } from './advance.ts';
import { resourcesOf } from './fan-in.ts';
import { activeGraph, type GraphNode, type NodeState, statesOf } from './state.ts';

/** What the graph's workflow is to keep running. */
export function openSessions(work: Work, { agents }: Settings): NodeSession[] {
  const graph = activeGraph(work);
  const fanIn = runnableFanIn(work);
  if (graph && fanIn)
    return [
      { session: fanIn, node: roleId({ kind: 'fan-in' }), agent: '', endpoint: '', resources: resourcesOf(graph) },
    ];
  return runnableNodes(work).map(({ spec: { id, agent, resources }, session, host }) => {
    const { number = 0, after } = session ?? {};
    const endpoint = agents[agent]?.endpoint ?? '';
    return { session: number, node: id, agent, endpoint, resources, host, notBefore: after?.notBefore };
  });
}

export function readGraph({ record: { work } }: Facts): Decision | undefined {
  if (!work.unreadGraph || isPlanning(work)) return undefined;
  return { step: { name: 'plan' }, phase: 'queued', reason: "Reading the Issue's graph." };
}

/** Undefined when there is no graph, or the coordinator's session goes first. */
export function runGraph({ record: { work }, settings, priority }: Facts): Decision | undefined {
  const graph = activeGraph(work);
  if (!graph) return undefined;
  const gone = runnableNodes(work).find(({ spec }) => !Object.hasOwn(settings.agents, spec.agent));
  if (gone) return agentIsGone(gone.spec.agent);
  const step = { name: 'graph', ...priority } as const;
  if (runnableFanIn(work)) return { step, phase: 'working', reason: "Integrating the nodes' work." };
  const states = statesOf(graph);
  const problems = graph.nodes.flatMap((node) => problemOf(node, states.get(node.spec.id)) ?? []);
  const running = runnableNodes(work).map(
    ({ spec, session }) => spec.id + (session?.settingUp ? ' (set-up is running)' : ''),
  );
  const passed = [...states.values()].filter((state) => state === 'passed').length;
  const reason = `${passed} of ${graph.nodes.length} nodes have passed. At work: ${listSome(running, 8)}.`;
  if (running.length > 0) return { step, phase: 'working', reason };
  return work.session ? undefined : needsYou(problems.slice(0, 3).join(' '));
}

function problemOf({ spec: { id }, result, stoppedBy }: GraphNode, state?: NodeState): string | undefined {
  const why = oneLine(result?.reason ?? '', 250);
  if (state === 'needs-approval')
    return `The node "${id}" waits for a person to approve its effect outside the repository.`;
  if (state === 'stopped') return `The node "${id}" was stopped by ${stoppedBy}.`;
  if (state === 'rejected') return `The verifier "${id}" rejected the work: ${why}`;
  return state === 'failed' ? `The node "${id}" failed: ${why}` : undefined;
}
