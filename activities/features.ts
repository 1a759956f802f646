// The points at which plans, graphs, the challenge and outcomes attach to the main path's activities. Their own steps are
// listed in `index.ts`, their roles in `session/roles.ts`, and their rules in `core/features.ts`.

import type { Policy } from '../config/policy.ts';
import { outcomeOf } from '../core/contract/outcome.ts';
import { lacksPlan } from '../core/contract/rules.ts';
import { viewGraph } from '../core/graph/view.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import type { IssueStatus } from '../core/messages.ts';
import { isPlanning } from '../core/plan/state.ts';
import type { PromptFacts } from '../core/wording/prompt.ts';
import { graphFacts } from './graph/briefing.ts';
import { planFacts } from './plan/planning.ts';
import type { Attempt } from './session/attempt.ts';

export type { PlanEvent, Planned } from '../core/plan/events.ts';
export { reproduce } from './contract/reproduce.ts';
export { chooseVerifiers } from './graph/judged.ts';
export { leaveGraph, type Proposal, takeProposal } from './graph/proposal.ts';
export { planBeforeVerifying, requirePlanByPolicy, takePlanOrAnswer } from './plan/planning.ts';

export function featureStatus({ work }: IssueRecord): Pick<IssueStatus, 'route' | 'nodes'> {
  return { route: work.route?.name, nodes: work.graph && viewGraph(work.graph) };
}

/** What else the status comment shows of them. */
export function featureDetails(record: IssueRecord): unknown[] {
  const { route, challenge, graph } = record.work;
  return [
    outcomeOf(record),
    route,
    challenge?.findings,
    challenge?.recheck?.findings,
    graph?.nodes.map(({ approval }) => approval?.by),
  ];
}

/** For the coordinator's prompt. */
export async function featureBriefing(attempt: Attempt, policy: Policy): Promise<Partial<PromptFacts>> {
  const { record } = attempt.watch;
  const needsPlan = lacksPlan(record) ? record.work.route?.reasons.join(' ') : undefined;
  const graph = isPlanning(record.work) ? {} : await graphFacts(attempt, policy);
  return { needsPlan, plan: await planFacts(attempt, policy), ...graph };
}
