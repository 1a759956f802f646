// What plans add to the coordinator's sessions.

import { readPlanText } from '../../adapters/store/results.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import type { Policy } from '../../config/policy.ts';
import type { Unfinished } from '../../core/issue/events.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import type { Measure } from '../../core/issue/state.ts';
import type { PlanEvent, Planned } from '../../core/plan/events.ts';
import { mayYetPlan, policyWantsPlan } from '../../core/plan/policy.ts';
import { isPlanning } from '../../core/plan/state.ts';
import { approvedSection, draftingSection, planIfMaterial } from '../../core/wording/plan.ts';
import type { PromptFacts } from '../../core/wording/prompt.ts';
import type { Base } from '../origin.ts';
import { type Attempt, failed } from '../session/attempt.ts';

export async function requirePlanByPolicy(
  { ports, watch }: Attempt,
  { policy }: Base,
  isPaidFor: boolean,
): Promise<undefined> {
  if (isPaidFor || !policyWantsPlan(watch.record.work, policy)) return;
  await ports.records.apply(watch.record, { type: 'plan-required' });
  await watch.refresh();
}

/** For a change that was made with no plan, and is not to be published without one. */
export function planBeforeVerifying(
  { work }: IssueRecord,
  policy: Policy,
  sha: string,
  measure: Measure,
): PlanEvent | undefined {
  return policyWantsPlan(work, policy, measure) ? { type: 'plan-required', sha } : undefined;
}

export async function planFacts({ ports, watch: { record } }: Attempt, policy: Policy): Promise<PromptFacts['plan']> {
  const { plan } = record.work;
  if (!plan)
    return policy.plan === 'material' && mayYetPlan(record.work) ? () => planIfMaterial(policy.route) : undefined;
  if (plan.state !== 'approved')
    return () => draftingSection(plan.version !== undefined, record.work.checkpoint?.edited === true);
  const text = await readPlanText(ports, record, plan.result);
  return (resumed) => approvedSection(plan, resumed ? undefined : text);
}

/** What comes of a result that is a plan or an answer. Undefined for any other. */
export function takePlanOrAnswer(
  attempt: Attempt,
  { status, summary, plan }: AgentResult,
  hasEdits: boolean,
): Planned | Unfinished | undefined {
  const { work } = attempt.watch.record;
  if (status === 'question' || status === 'blocked') return undefined;
  if (status === 'plan' || (plan && isPlanning(work)))
    return mayYetPlan(work)
      ? { type: 'plan-drafted', paths: plan?.paths ?? [] }
      : failed(attempt, 'it is too late for a plan. Do the work.');
  if (isPlanning(work))
    return status !== 'graph' && summary.trim()
      ? { type: 'answer-given' }
      : failed(attempt, 'it gave neither a plan nor an answer.');
  const isAnswer = status === 'answer' || (status === 'done' && !work.plan && /[?？]\s*$/.test(work.title));
  return isAnswer && summary.trim() && !hasEdits && mayYetPlan(work) ? { type: 'answer-given' } : undefined;
}
