import { readResult } from '../../adapters/store/results.ts';
import type { Policy } from '../../config/policy.ts';
import { needsAcceptance } from '../../core/graph/acceptance.ts';
import { writePathsFor } from '../../core/graph/fan-in.ts';
import { whyTooLateToSplit } from '../../core/graph/plan.ts';
import { awaitingVerifiers } from '../../core/graph/repairs.ts';
import { failedNodes } from '../../core/graph/sessions.ts';
import { activeGraph, ancestors, type GraphNode, informants, statesOf, writersAmong } from '../../core/graph/state.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { afterGraph, graphSoFar, offerGraph } from '../../core/wording/coordinator-prompt.ts';
import { describeNotes, nodePrompt, type ParentResult } from '../../core/wording/node-prompt.ts';
import type { PromptFacts } from '../../core/wording/prompt.ts';
import type { Ports } from '../ports.ts';
import type { Attempt, CommonFacts, Prompt } from '../session/attempt.ts';
import { readSpoken } from '../stored-text.ts';
import { nodeOf } from './start-node.ts';

export async function briefNode(attempt: Attempt, common: CommonFacts): Promise<Prompt> {
  const { graph, node } = nodeOf(attempt);
  const { ports, watch } = attempt;
  const context = watch.record.work.messages.findLast(({ kind }) => kind === 'task')?.context;
  const task = { id: graph.task, kind: 'task', by: '', wakes: false, seen: true, context } as const;
  const facts = {
    ...common,
    spec: node.spec,
    task: (await readSpoken(ports, watch.record, task)).text,
    base: node.startingCommit?.base ?? '',
    parents: await Promise.all(informants(graph, node).map((parent) => resultOf(ports, watch.record, parent))),
    buildsOn: writersAmong(ancestors(graph, node)).flatMap(({ spec, result }) => (result?.change ? spec.id : [])),
    conflicts: node.start?.conflicts ?? [],
    writePaths: writePathsFor(graph, node),
    visible: node.start?.visible,
    followsRepair: graph.integrated === true,
    notes: describeNotes(graph),
  };
  return (resumed) => nodePrompt({ ...facts, resumed });
}

export async function resultOf(
  ports: Ports<'store'>,
  record: IssueRecord,
  { spec, result }: GraphNode,
): Promise<ParentResult> {
  const stored = result?.report === undefined ? undefined : await readResult(ports, record, result.report);
  const summary = result?.outcome === 'passed' ? (stored?.summary ?? result.reason) : result?.reason;
  return { id: spec.id, role: spec.role, summary: summary ?? '', report: stored?.report };
}

/** What the coordinator is told about graphs: that it may propose one, or how the one that exists has gone. */
export async function graphFacts(attempt: Attempt, policy: Policy): Promise<Pick<PromptFacts, 'offer' | 'graph'>> {
  const { ports, watch } = attempt;
  const { work } = watch.record;
  const agents = Object.keys(ports.config.agents);
  const choices = { agents, roles: Object.keys(policy.roles), teams: Object.keys(policy.teams) };
  const graph = activeGraph(work);
  const offer = graph || work.resources || whyTooLateToSplit(work) ? undefined : offerGraph(choices);
  if (work.graph?.integrated) {
    const isFirstRepair = work.checkpoint !== undefined && !work.checkpoint.edited && !work.delivery.head;
    const rejecting = awaitingVerifiers(work) ? failedNodes(work.graph) : [];
    const rejections = await Promise.all(rejecting.map((node) => resultOf(ports, watch.record, node)));
    return { graph: afterGraph(isFirstRepair, work.graph.bounds, rejections) };
  }
  if (!graph) return { offer };
  const states = statesOf(graph);
  const nodes = graph.nodes.map(async (node) => {
    const state = states.get(node.spec.id) ?? 'waiting';
    return { spec: node.spec, state, result: node.result && (await resultOf(ports, watch.record, node)) };
  });
  const { bounds, hasSpecialist } = graph;
  const facts = {
    bounds,
    notes: describeNotes(graph),
    isToAccept: needsAcceptance(graph),
    mayAskSpecialist: !bounds && !hasSpecialist,
  };
  return { graph: graphSoFar({ ...facts, nodes: await Promise.all(nodes) }, choices) };
}
