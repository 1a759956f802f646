import { ALWAYS_PROTECTED } from '../../adapters/git/inspect.ts';
import type { FinishedTurn } from '../../adapters/workspaces/workspace.ts';
import { COORDINATOR_RESULT } from '../../config/agent-result.ts';
import { commandOf, type Policy } from '../../config/policy.ts';
import { lacksPlan, takeIntent } from '../../core/contract/observe-contract.ts';
import { whyTooLateToSplit } from '../../core/graph/plan.ts';
import { activeGraph, statesOf } from '../../core/graph/state.ts';
import { endSession, type SessionEnd } from '../../core/record/sessions.ts';
import { keys } from '../../core/store-keys.ts';
import { GRAPH_INTEGRATED, graphSoFar, offerGraph } from '../../core/wording/coordinator-prompt.ts';
import { sessionPrompt } from '../../core/wording/prompt.ts';
import { resultOf } from '../graph/briefing.ts';
import { type Attempt, type CommonFacts, endOpenSession, type Part, type Prompt } from './attempt.ts';
import { collect } from './collect.ts';

/** The agent that the label started. */
export const coordinator: Part = {
  form: COORDINATOR_RESULT,
  brief,
  conclude: async (attempt, base, state, turn) => finish(attempt, await collect(attempt, base, state, turn), turn),
  giveUp: finish,
};

function finish(attempt: Attempt, end: SessionEnd, turn?: FinishedTurn): Promise<void> {
  const words = { claims: turn?.result.feedback ?? [], summary: turn?.result.summary ?? '' };
  const context = { seen: turn?.seen ?? [], words, settings: attempt.ports.config, now: Date.now() };
  return endOpenSession(attempt, end, (clean, work, record) => {
    takeIntent(record, turn?.result.intent ?? {});
    endSession(record, work, clean, context);
  });
}

async function brief(attempt: Attempt, common: CommonFacts, policy: Policy): Promise<Prompt> {
  const { store, config } = attempt.ports;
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
  const facts = {
    ...common,
    needsPlan: lacksPlan(record) ? record.work.route?.reasons.join(' ') : undefined,
    hasEdits: !graph && (common.interrupted || (checkpoint?.edited ?? false) || footing?.bundle !== undefined),
    verify: policy.verify.map(commandOf),
    protectedPaths: [...ALWAYS_PROTECTED, ...policy.protected_paths],
    verdict,
    verifyOutput: log ?? '',
    baseOutput: verdict?.onBase?.passed === false ? await store.read(keys.baseLog(record, verdict.sha)) : undefined,
    offer: graph || whyTooLateToSplit(record.work) ? undefined : offerGraph(choices),
    graph: isNewlyIntegrated
      ? GRAPH_INTEGRATED
      : graph && graphSoFar({ nodes: await Promise.all(nodes), bounds: graph.bounds }, choices),
  };
  return (resumed) => sessionPrompt({ ...facts, resumed });
}
