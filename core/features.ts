import { challenges } from './contract/challenge.ts';
import { outcomes } from './contract/outcome-feature.ts';
import { graphs } from './graph/feature.ts';
import type { Bounds, Feature } from './issue/feature.ts';
import type { IssueRecord, Work } from './issue/record.ts';
import { plans } from './plan/feature.ts';
import type { Facts, Rule } from './rule.ts';
import type { Decision } from './step.ts';

/** All that attaches to the main path, which knows of them only through this list and `issue/feature.ts`. */
export const FEATURES: Feature[] = [plans, graphs, challenges, outcomes];

/** None applies to someone else's pull request, which Control neither plans nor merges. */
export function featuresOf({ adopted }: IssueRecord): Feature[] {
  return adopted ? [] : FEATURES;
}

type Rules = Required<NonNullable<Feature['rules']>>;

export function featureRules<Point extends keyof Rules>(point: Point): Rules[Point] {
  const all = FEATURES.flatMap(({ rules }) => (rules?.[point] ?? []) as Rule<Facts<IssueRecord>>[]);
  return all.map((rule) => (facts: Facts<IssueRecord>) => (facts.record.adopted ? undefined : rule(facts)));
}

export function isPreparing(work: Work): boolean {
  return FEATURES.some((feature) => feature.isPreparing?.(work));
}

export function isMadeByOthers(work: Work): boolean {
  return FEATURES.some((feature) => feature.isMakingChange?.(work));
}

export function awaitsPerson(work: Work): string | undefined {
  return FEATURES.map((feature) => feature.awaitsPerson?.(work)).find(Boolean);
}

export function isReadOnly(work: Work): boolean {
  return FEATURES.some((feature) => feature.isReadOnly?.(work));
}

export function pathsToKeepTo(work: Work): Bounds[] {
  return FEATURES.flatMap((feature) => feature.pathsToKeepTo?.(work) ?? []);
}

export function withFeatures(decision: Decision, facts: Facts): Decision {
  return featuresOf(facts.record).reduce(
    (decided, feature) => feature.onDecided?.(decided, facts) ?? decided,
    decision,
  );
}
