import type { IssueRecord, Work } from '../issue/record.ts';
import { costOf } from '../issue/spend.ts';
import type { BaseChecks, Candidate, Examination, Verdict, WeakenedChecks } from '../issue/state.ts';
import { short } from '../names.ts';
import { isApprovedByPerson } from '../pull/approval.ts';
import { inReviewFor, type Review } from '../pull/review.ts';
import { needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { weaknesses } from '../wording/evidence.ts';
import { oneLine } from '../wording/text.ts';
import type { ChangeEvidence } from './evidence.ts';

export function evidenceOf(record: IssueRecord, { sha, checks, examination }: Verdict): ChangeEvidence | undefined {
  return (
    examination && { sha, checks, ...examination, allowedPaths: record.work.allowedPaths, costUsd: costOf(record) }
  );
}

/** Green checks are no evidence when the change itself made them green. */
export function requireTrustedChecks(review: Review): Decision | undefined {
  const { record, policy, pull, head } = review;
  const found = record.work.delivery.verdict?.examination?.baseChecks;
  const isAuto = policy.merge === 'auto';
  if (found?.result !== 'weakened' && !(found?.result === 'not-run' && isAuto)) return undefined;
  if (isApprovedByPerson(review)) return undefined;
  const why =
    found.result === 'weakened'
      ? `changes the checks that judge it. ${oneLine(weaknesses(found, String)[0] ?? '', 400)}`
      : 'edits existing tests or checks, and Control has no verify command with which to run the old ones.';
  const said = `Pull request ${pull.number} ${why}`;
  if (!isAuto) return inReviewFor('merge', `${said} It is ready for a person to review and merge.`);
  return needsYou(
    'weakened',
    `${said} If that is right, someone with write access can let it merge: approve it by a review, or comment /control approve ${short(head.sha)}.`,
  );
}

/** What was found on the published head. */
export function knownWeakening({ delivery }: Work): WeakenedChecks | undefined {
  const found = delivery.verdict?.examination?.baseChecks;
  return found?.result === 'weakened' ? found : undefined;
}

/** Whether it goes further than the published head does. */
export function isNewlyWeakened(work: Work, found: BaseChecks): boolean {
  const known = knownWeakening(work);
  return found.result === 'weakened' && (!known || partsOf(found).some((part) => !partsOf(known).includes(part)));
}

function partsOf({ removed, skipped, failure, fewer, ignoresTests }: WeakenedChecks): string[] {
  const commands = Object.entries({ failure: failure?.check.command, fewer: fewer?.command, ignoresTests });
  return [...(removed?.paths ?? []), ...(skipped?.paths ?? []), ...commands.filter(([, is]) => is).map(String)];
}

export interface Request {
  id: string;
  about: 'checks' | 'reproduction';
}

/** What goes back to the agent before its commit is published. Each does so once, which the message's id ensures. */
export function dueRequests(work: Work, { result }: Candidate, { baseChecks, reproduction }: Examination): Request[] {
  // A person's commit, or a merge of the base.
  if (result === undefined) return [];
  const due: Request[] = [];
  if (isNewlyWeakened(work, baseChecks))
    due.push({ id: `checks-${work.delivery.verdict?.sha ?? 'first'}`, about: 'checks' });
  if (reproduction?.onBase === 'passed') due.push({ id: 'reproduction', about: 'reproduction' });
  return due.filter(({ id }) => !work.messages.some((message) => message.id === id));
}
