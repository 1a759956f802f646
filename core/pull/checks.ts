import { sameName } from '../names.ts';
import type { CiCheck, MergePolicy, RequiredCheck } from './facts.ts';

export interface CheckTally {
  /** Every check that counts: the newest try of each, without the ignored ones. */
  counted: CiCheck[];
  failed: CiCheck[];
  cancelled: CiCheck[];
  running: CiCheck[];
  /** Required, and not reported at all. */
  missing: string[];
  required: number;
  green: boolean;
}

/** Jobs can share a name, so `workflow-runs.ts` has left out their earlier tries. */
export function newestTries(checks: CiCheck[]): CiCheck[] {
  const oldestFirst = checks.toSorted((a, b) => a.id - b.id);
  const keyOf = ({ id, name, line, actionsSuite }: CiCheck): string => `${line} ${actionsSuite ? id : name}`;
  return [...new Map(oldestFirst.map((check) => [keyOf(check), check])).values()];
}

/** A required check counts even where the policy lists it as ignored: the policy cannot lift a rule. */
export function tally(checks: CiCheck[], byRules: RequiredCheck[], policy: MergePolicy): CheckTally {
  const required = [...byRules, ...policy.required_checks.map((name) => ({ name }))];
  const isNamedIn = (names: string[], check: CiCheck): boolean => names.some((name) => sameName(name, check.name));
  const requiredNames = required.map(({ name }) => name);
  const counted = newestTries(checks).filter(
    (check) => isNamedIn(requiredNames, check) || !isNamedIn(policy.ignored_checks, check),
  );
  const missing = required.filter((wanted) => !counted.some((check) => satisfies(check, wanted)));
  return {
    counted,
    failed: counted.filter(({ state }) => state === 'failed'),
    cancelled: counted.filter(({ state }) => state === 'cancelled'),
    running: counted.filter(({ state }) => state === 'running'),
    missing: [...new Set(missing.map(({ name }) => name))],
    required: required.length,
    green: missing.length === 0 && counted.every(({ state }) => state === 'passed'),
  };
}

/** A commit status does not show which App posted it, so GitHub's own verdict on the merge covers that. */
function satisfies(check: CiCheck, { name, appId }: RequiredCheck): boolean {
  return sameName(check.name, name) && (appId === undefined || check.appId === undefined || check.appId === appId);
}
