import type { RouteRules } from '../contract/route.ts';
import type { ChallengeRule } from '../contract/state.ts';
import { mayOverlap } from '../graph/paths.ts';
import type { Work } from '../issue/record.ts';
import { sameName } from '../names.ts';

export interface PlanPolicy {
  plan: 'never' | 'material' | 'always';
  challenge: ChallengeRule;
  route: RouteRules;
}

/** Whether the work can still wait for a plan. */
export function mayYetPlan({ delivery, change, graph }: Work): boolean {
  return !delivery.head && !graph && change.state !== 'publishing';
}

function isLabelledMaterial({ labels = [] }: Work, { route }: PlanPolicy): boolean {
  return route.labels.some((wanted) => labels.some((label) => sameName(label, wanted)));
}

/** Asked before the first session. Only a label can tell by then that a change is material. */
export function policyWantsPlan(work: Work, policy: PlanPolicy): boolean {
  if (work.plan || work.checkpoint || !mayYetPlan(work)) return false;
  return policy.plan === 'always' || (policy.plan === 'material' && isLabelledMaterial(work, policy));
}

/** A plan that names no paths may touch any. */
export function isPlanChallenged(work: Work, paths: string[], policy: PlanPolicy): boolean {
  if (policy.challenge !== 'material') return policy.challenge === 'always';
  const touches = (pattern: string): boolean => paths.length === 0 || paths.some((path) => mayOverlap(path, pattern));
  return isLabelledMaterial(work, policy) || paths.length > policy.route.max_files || policy.route.paths.some(touches);
}
