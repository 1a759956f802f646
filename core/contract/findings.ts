// What becomes of a challenge's findings. They count as feedback, so the coordinator answers each once.

import type { Answer, Message } from '../issue/conversation.ts';
import type { Work } from '../issue/record.ts';
import { short } from '../names.ts';
import { isApprovedByPerson } from '../pull/approval.ts';
import type { Review } from '../pull/review.ts';
import { needsYou } from '../rule.ts';
import type { Decision } from '../step.ts';
import { plural } from '../wording/text.ts';

const PREFIX = 'finding-';

export function isFinding({ id }: Message): boolean {
  return id.startsWith(PREFIX);
}

export function findingId(index: number): string {
  return `${PREFIX}${index + 1}`;
}

/** The numbers, as the pull request shows them, of the findings that got this answer. */
export function findingsAnswered({ messages }: Work, outcome: Answer['outcome']): number[] {
  const answered = messages.filter((message) => isFinding(message) && countsAs(message.answer?.outcome) === outcome);
  return answered.map(({ id }) => Number(id.slice(PREFIX.length)));
}

/** A finding that the agent only talks about or nods at is as open as one that it declines. */
function countsAs(outcome: Answer['outcome'] | undefined): Answer['outcome'] | undefined {
  return outcome === 'answered' || outcome === 'noted' ? 'declined' : outcome;
}

export function nameFindings(numbers: number[]): string {
  return `${numbers.length === 1 ? 'finding' : 'findings'} ${numbers.join(', ')}`;
}

/** There is one recheck, so it waits until every finding has its answer. */
export function isRecheckOwed(work: Work): boolean {
  const isAnswered = work.messages.filter(isFinding).every(({ answer }) => answer?.told);
  return !!work.challenge && !work.challenge.recheck && isAnswered && findingsAnswered(work, 'fixed').length > 0;
}

/** Comes after CI, whose repairs could undo a fix. */
export function requireRecheck({ record: { work }, head }: Review): Decision | undefined {
  return isRecheckOwed(work) ? recheckStep(head.sha, head.sha) : undefined;
}

export function recheckStep(head: string, reviewed: string): Decision {
  const reason = `Checking that the challenge's findings are fixed in ${short(reviewed)}.`;
  return { step: { name: 'challenge', sha: head }, phase: 'verifying', reason };
}

/** Only the reviewer or a person can settle a finding, never its author. */
export function requireFindingsSettled(review: Review): Decision | undefined {
  const { record, head, pull } = review;
  const open = openFindings(record.work);
  if (open.length === 0) return undefined;
  if (isApprovedByPerson(review, record.work.challenge?.raisedAt)) return undefined;
  const isEarly = isApprovedByPerson(review);
  return needsYou(
    'findings',
    [
      `A person must judge the challenge's findings on pull request ${pull.number}: ${open.join('; ')}.`,
      ...(isEarly ? ['An approval counts only if it is newer than the findings.'] : []),
      `To accept it as it is, approve ${short(head.sha)} by a review or the comment /control approve ${short(head.sha)}.`,
      'To have it changed, use /control tell.',
    ].join(' '),
  );
}

function openFindings(work: Work): string[] {
  const [declined, handed] = [findingsAnswered(work, 'declined'), findingsAnswered(work, 'handed')];
  const { findings: remaining = 0, sha = '' } = work.challenge?.recheck ?? {};
  return [
    declined.length > 0 && `the agent declined ${nameFindings(declined)}`,
    handed.length > 0 && `the agent left ${nameFindings(handed)} to a person`,
    remaining > 0 && `the recheck of ${short(sha)} found ${plural(remaining, 'finding')} not fixed`,
  ].filter((reason) => reason !== false);
}

/** The wait for other feedback ends at any reply, and not at `/control approve`. Findings have the rule above. */
export function stopWaitingForReply({ messages, delivery }: Work): void {
  const handed = messages.filter(({ answer }) => answer?.outcome === 'handed');
  if (handed.length > 0 && handed.every(isFinding)) delete delivery.leftForPerson;
}
