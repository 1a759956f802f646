import type { Head } from '../issue/state.ts';
import { sameName, short } from '../names.ts';
import { needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { oneLine, plural } from '../wording/text.ts';
import { type CheckTally, newestTries } from './checks.ts';
import type { CheckState, CiCheck, PullFacts } from './facts.ts';
import { inReview, named, type Review, untilDeadline } from './review.ts';

function isOnBase(about: PullFacts, check: CiCheck, ...states: CheckState[]): boolean {
  const onBase = about.base && 'checks' in about.base ? newestTries(about.base.checks) : [];
  return onBase.some(
    ({ name, state, isRun }) => sameName(name, check.name) && isRun === check.isRun && states.includes(state),
  );
}

function stuckAmong({ counted }: CheckTally): CiCheck[] {
  return counted.filter(({ needsPerson, state }) => needsPerson && state !== 'running');
}

export interface Causes {
  /** The base has the same failure, so the change is not to blame. */
  inherited: CiCheck[];
  /** Jobs and runs of GitHub Actions that have not had their second try. */
  rerunnable: CiCheck[];
  real: CiCheck[];
}

/** Sorts the checks that did not pass by what is to be done about them. Those in none of the lists are waited for. */
export function findCauses(checks: CheckTally, about: PullFacts, head: Head): Causes {
  const inherited = checks.failed.filter((check) => isOnBase(about, check, 'failed'));
  const unsettled = [...checks.running, ...stuckAmong(checks)];
  const open = [...checks.failed, ...checks.cancelled].filter((check) => {
    const isBaseGreen = isOnBase(about, check, 'passed') && !isOnBase(about, check, 'running');
    const awaitsBase = head.inherited?.names.includes(check.name) && !isBaseGreen;
    // A run can be re-run only once it has ended. And where a job never started, those that need it fail too.
    const awaitsRun = unsettled.some(({ actionsSuite }) => actionsSuite && actionsSuite === check.actionsSuite);
    const isAwaited = awaitsBase || awaitsRun || check.needsPerson || head.rerunChecks.includes(check.id);
    return !inherited.includes(check) && !isAwaited;
  });
  const rerunnable = open.filter(({ actionsSuite }) => actionsSuite && !head.rerunSuites.includes(actionsSuite));
  const real = open.filter((check) => check.state === 'failed' && !rerunnable.includes(check));
  return { inherited, rerunnable, real };
}

/** A failure that came from the base stays on the head until the mended base is merged in. */
export function refreshFromBase({ checks, about, head, pull }: Review): Decision | undefined {
  const { inherited } = head;
  if (!inherited || inherited.base === about.baseSha) return undefined;
  const isMended = (check: CiCheck): boolean =>
    isOnBase(about, check, 'passed') && !isOnBase(about, check, 'failed', 'running');
  if (!checks.failed.some((check) => inherited.names.includes(check.name) && isMended(check))) return undefined;
  return mergeBaseIn(head, `Merging ${pull.base} in, as the checks that failed there too now pass there.`);
}

export function mergeBaseIn({ sha }: Head, reason: string): Decision {
  return { step: { name: 'sync', sha, aim: 'merge-base' }, phase: 'verifying', reason };
}

export function triageFailures({ checks, about, head, record, settings }: Review): Decision | undefined {
  const { rerunnable, real } = findCauses(checks, about, head);
  const { ciRepairs } = record.work;
  if (rerunnable.length === 0 && real.length === 0) return undefined;
  if (rerunnable.length === 0 && ciRepairs >= settings.budget.repairs) {
    const tries = `${plural(ciRepairs, 'repair')} (budget.repairs)`;
    return needsYou(
      'ci',
      `Still failing on ${short(head.sha)} after ${tries}: ${named(real)}. Comment /control retry to allow more.`,
    );
  }
  const reason = `Looking into the checks that did not pass on ${short(head.sha)}: ${named([...rerunnable, ...real])}.`;
  return { step: { name: 'triage', sha: head.sha }, phase: 'in-review', reason };
}

/** Neither waiting nor a session would help. */
export function reportStuckChecks({ checks, pull }: Review): Decision | undefined {
  const stuck = stuckAmong(checks);
  const [first, ...others] = stuck;
  if (!first) return undefined;
  const all = others.length > 0 ? ` (${named(stuck)})` : '';
  return needsYou(
    'stuck-checks',
    `The checks of pull request ${pull.number} need a person${all}: ${first.needsPerson}`,
  );
}

export function awaitChecks(review: Review): Decision | undefined {
  const { checks, about, head, pull } = review;
  if (checks.green) return undefined;
  const { inherited } = findCauses(checks, about, head);
  const unfinished = checks.counted.filter((check) => check.state !== 'passed' && !inherited.includes(check));
  const fromBase = inherited.length > 0 && `Failing on ${pull.base} too, so no repair is started: ${named(inherited)}.`;
  const held = unfinished.find(({ waitsFor }) => waitsFor);
  const why = held && `${oneLine(held.name, 60)} waits for ${held.waitsFor}`;
  const overdue = [
    checks.missing.length > 0 && `Required but never reported: ${named(checks.missing)}.`,
    unfinished.length > 0 && `Not finished: ${named(unfinished)}.`,
    fromBase && `${fromBase} Mend ${pull.base}, and Control merges it in.`,
    why,
  ];
  const waiting = [fromBase || `Pull request ${pull.number} waits for its checks.`, why];
  // No event may say that a run has ended after its last job did.
  const polls = checks.running.some(({ isRun }) => isRun);
  return untilDeadline(review, waiting.filter(Boolean).join(' '), overdue.filter(Boolean).join(' '), { polls });
}

/** No check yet is not a pass: CI may only be slow to start. Nor is one quick check enough for a merge. */
export function awaitFirstCheck({ checks, head, pull, policy, settings, now }: Review): Decision | undefined {
  const hasBegun = checks.required > 0 || (checks.counted.length > 0 && policy.merge === 'manual');
  const forMs = (hasBegun ? (head.graceUntil ?? 0) : head.since + settings.pull_requests.checks_grace) - now;
  if (forMs <= 0) return undefined;
  return inReview(`Pull request ${pull.number} waits for its checks.`, { forMs });
}
