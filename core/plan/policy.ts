import { projectRoute, type RouteRules } from '../contract/route.ts';
import type { ChallengeRule } from '../contract/state.ts';
import { mayOverlap } from '../graph/paths.ts';
import type { IssueRecord, Work } from '../issue/record.ts';
import { openSession } from '../issue/sessions.ts';
import type { Measure } from '../issue/state.ts';
import { sameName } from '../names.ts';

export interface PlanPolicy {
  plan: 'never' | 'material' | 'always';
  challenge: ChallengeRule;
  route: RouteRules;
}

/** Whether the work can still wait for a plan. */
export function mayYetPlan({ delivery, change, graph }: Work): boolean {
  return !delivery.head && (!graph || graph.integrated === true) && change.state !== 'publishing';
}

function isLabelledMaterial({ labels = [] }: Work, { route }: PlanPolicy): boolean {
  return route.labels.some((wanted) => labels.some((label) => sameName(label, wanted)));
}

/** Until there is a change to measure, only a label can tell that it is material. */
export function policyWantsPlan(work: Work, policy: PlanPolicy, measure?: Measure): boolean {
  if (work.plan || policy.plan === 'never' || !mayYetPlan(work)) return false;
  const isLarge = measure !== undefined && projectRoute([], measure.facts, policy.route).name === 'material';
  return policy.plan === 'always' || isLabelledMaterial(work, policy) || isLarge;
}

/** Edits that there are stay in the workspace. A session that may have been writing makes way for one that reads. */
export function startDrafting(record: IssueRecord): void {
  const { work } = record;
  work.plan = { state: 'drafting', version: work.plan?.version };
  work.change = { state: 'none' };
  if (!work.session || work.session.started) openSession(record, work, 'task');
}

/** A plan that names no paths may touch any. */
export function isPlanChallenged(work: Work, paths: string[], policy: PlanPolicy): boolean {
  if (policy.challenge !== 'material') return policy.challenge === 'always';
  const touches = (pattern: string): boolean => paths.length === 0 || paths.some((path) => mayOverlap(path, pattern));
  return isLabelledMaterial(work, policy) || paths.length > policy.route.max_files || policy.route.paths.some(touches);
}
