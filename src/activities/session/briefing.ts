import { ALWAYS_PROTECTED } from '../../adapters/git/inspect.ts';
import { readResult } from '../../adapters/store/results.ts';
import type { Policy } from '../../config/policy.ts';
import { writePathsFor } from '../../core/graph/fan-in.ts';
import { whyTooLateToSplit } from '../../core/graph/plan.ts';
import { activeGraph, ancestors, type GraphNode, informants, statesOf, writersAmong } from '../../core/graph/state.ts';
import { issueName } from '../../core/names.ts';
import type { Message } from '../../core/record/lane.ts';
import { spendOf } from '../../core/record/spend.ts';
import { keys } from '../../core/store-keys.ts';
import { GRAPH_INTEGRATED, graphSoFar, offerGraph } from '../../core/wording/coordinator-prompt.ts';
import { nodePrompt, type ParentResult } from '../../core/wording/node-prompt.ts';
import { type SpokenMessage, sessionPrompt } from '../../core/wording/prompt.ts';
import { seatOf } from '../graph/seat.ts';
import { type Attempt, laneOf } from './attempt.ts';

export interface Briefing {
  /** The ids of the messages that the prompt accounts for. */
  messages: string[];
  prompt(resumed: boolean): string;
}

export async function withText({ services, watch }: Attempt, message: Message): Promise<SpokenMessage> {
  const text = await services.store.read(keys.message(watch.record, message.id));
  if (text === undefined && message.kind === 'task') throw new Error("The store has lost the Issue's approved text.");
  return { ...message, text: text ?? '' };
}

export async function readBriefing(attempt: Attempt, policy: Policy): Promise<Briefing> {
  const { watch, session, node } = attempt;
  const common = {
    issue: issueName(watch.record),
    session,
    interrupted: spendOf(watch.record, session.number) !== undefined,
    instructions: policy.instructions,
    messages: await Promise.all(laneOf(attempt).messages.map((message) => withText(attempt, message))),
  };
  const messages = common.messages.map(({ id }) => id);
  if (node) {
    const facts = { ...common, ...(await forNode(attempt)) };
    return { messages, prompt: (resumed) => nodePrompt({ ...facts, resumed }) };
  }
  const facts = { ...common, ...(await forCoordinator(attempt, policy, common.interrupted)) };
  return { messages, prompt: (resumed) => sessionPrompt({ ...facts, resumed }) };
}

type Particular<Prompt extends (facts: never) => string> = Omit<
  Parameters<Prompt>[0],
  'issue' | 'session' | 'interrupted' | 'instructions' | 'messages' | 'resumed'
>;

async function forCoordinator(
  attempt: Attempt,
  policy: Policy,
  interrupted: boolean,
): Promise<Particular<typeof sessionPrompt>> {
  const { store, config } = attempt.services;
  const { record } = attempt.watch;
  const { verdict, checkpoint, footing } = record.work;
  const log = verdict?.passed === false ? await store.read(keys.verifyLog(record, verdict.sha)) : undefined;
  const choices = {
    agents: Object.keys(config.agents),
    roles: Object.keys(policy.roles),
    teams: Object.keys(policy.teams),
  };
  const graph = activeGraph(record.work);
  const isNewlyIntegrated = record.work.graph?.integrated && checkpoint && !checkpoint.edited && !record.work.head;
  const states = graph && statesOf(graph);
  const nodes = (graph?.nodes ?? []).map(async (node) => {
    const state = states?.get(node.spec.id) ?? 'waiting';
    return { spec: node.spec, state, result: node.result && (await resultOf(attempt, node)) };
  });
  return {
    hasEdits: !graph && (interrupted || (checkpoint?.edited ?? false) || footing?.bundle !== undefined),
    verify: policy.verify,
    protectedPaths: [...ALWAYS_PROTECTED, ...policy.protected_paths],
    verdict,
    verifyOutput: log ?? '',
    offer: graph || whyTooLateToSplit(record.work) ? undefined : offerGraph(choices),
    graph: isNewlyIntegrated
      ? GRAPH_INTEGRATED
      : graph && graphSoFar({ nodes: await Promise.all(nodes), bounds: graph.bounds }, choices),
  };
}

async function forNode(attempt: Attempt): Promise<Particular<typeof nodePrompt>> {
  const { graph, node } = seatOf(attempt);
  const task = { id: graph.task, kind: 'task', by: '', wakes: false, seen: true } as const;
  return {
    spec: node.spec,
    task: (await withText(attempt, task)).text,
    base: node.footing?.base ?? '',
    parents: await Promise.all(informants(graph, node).map((parent) => resultOf(attempt, parent))),
    buildsOn: writersAmong(ancestors(graph, node)).flatMap(({ spec, result }) => (result?.change ? spec.id : [])),
    conflicts: node.start?.conflicts ?? [],
    writePaths: writePathsFor(graph, node),
  };
}

async function resultOf({ services, watch }: Attempt, { spec, result }: GraphNode): Promise<ParentResult> {
  const stored = result?.report === undefined ? undefined : await readResult(services, watch.record, result.report);
  const summary = result?.outcome === 'passed' ? stored?.summary : result?.reason;
  return { id: spec.id, role: spec.role, summary: summary ?? '', report: stored?.report };
}
