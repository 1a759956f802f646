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
  const isIn = (names: string[], name: string): boolean => names.some((each) => sameName(each, name));
  const requiredNames = required.map(({ name }) => name);
  const counts = (name: string): boolean => isIn(requiredNames, name) || !isIn(policy.ignored_checks, name);
  const counted = newestTries(checks).filter(
    ({ name, heldJobs = [] }) => counts(name) && (heldJobs.length === 0 || heldJobs.some(counts)),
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

/** Whether a failed check seems to judge the pull request's title or description. */
export function checksText({ name, log }: { name: string; log: string }): boolean {
  return (
    /\b(title|description|checklist)\b|\bPR[ -]?(body|template)/i.test(name) ||
    /\b(PR|pull request)('s)? (title|description|body|template)/i.test(log)
  );
}
