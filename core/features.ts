import { challenges } from './contract/challenge.ts';
import { outcomes } from './contract/outcome-feature.ts';
import { graphs } from './graph/feature.ts';
import type { Feature } from './issue/feature.ts';
import type { Work } from './issue/record.ts';

/** All that attaches to the main path, which knows of them only through this list and `issue/feature.ts`. */
export const FEATURES: Feature[] = [graphs, challenges, outcomes];

type Rules = Required<NonNullable<Feature['rules']>>;

export function featureRules<Point extends keyof Rules>(point: Point): Rules[Point] {
  return FEATURES.flatMap(({ rules }): unknown[] => rules?.[point] ?? []) as Rules[Point];
}

export function isPreparing(work: Work): boolean {
  return FEATURES.some((feature) => feature.isPreparing?.(work));
}

export function isMadeByOthers(work: Work): boolean {
  return FEATURES.some((feature) => feature.isMakingChange?.(work));
}
