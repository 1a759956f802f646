import { short } from '../names.ts';
import { inReview, needsYou, type Review } from '../pull/review.ts';
import type { IssueRecord } from '../record/record.ts';
import type { Decision, Facts, SessionStep } from '../step.ts';
import { CHALLENGE, isChallengeOwed } from './challenge.ts';
import { lacksPlan } from './observe-contract.ts';
import { lastDelivered } from './outcome.ts';

/** A challenge that has begun is finished, on the commit that it began with. */
export function runChallenger(
  { record: { work }, settings, now }: Facts,
  turn: Pick<SessionStep, 'rank' | 'since'>,
): Decision | undefined {
  const { session, agent = '', host, sha = '' } = work.challenge ?? {};
  if (!session) return undefined;
  const reason = `${agent} is making an independent challenge of ${short(sha)}.`;
  const forMs = (session.after?.notBefore ?? 0) - now;
  if (forMs > 0)
    return { step: { name: 'wait', forMs }, phase: 'queued', reason: 'Trying the challenge again shortly.' };
  const endpoint = settings.agents[agent]?.endpoint ?? '';
  const step = { name: 'session', session: session.number, node: CHALLENGE, agent, endpoint, host, ...turn } as const;
  return { step, phase: 'working', reason };
}

export function requireChallenge({ record: { work }, policy, head }: Review): Decision | undefined {
  if (!isChallengeOwed(work, policy.challenge)) return undefined;
  const reason = `Getting an independent challenge of ${short(work.challenge?.sha ?? head.sha)}.`;
  return { step: { name: 'challenge', sha: head.sha }, phase: 'verifying', reason };
}

export function requirePlan({ record, pull }: Review): Decision | undefined {
  if (!lacksPlan(record)) return undefined;
  return needsYou(
    `Pull request ${pull.number} is a material change, and the agent drafted no outcome plan. Comment /control outcome revise with a control-outcome block, or /control retry to ask it again.`,
  );
}

/** The challenge is evidence, and a bot is no person: neither stands in for this. */
export function requirePersonsApproval({ record: { work }, about, head, pull }: Review): Decision | undefined {
  const isReviewed = about.opinions.some(({ approves, bot, sha }) => approves && !bot && sha === head.sha);
  if (work.route?.name === 'routine' || isReviewed || work.approved?.sha === head.sha) return undefined;
  const how = `by a review, or the comment /control approve ${short(head.sha)}`;
  return inReview(
    `Pull request ${pull.number} is a material change, and waits for a person's approval of its head: ${how}.`,
  );
}

/** The owner's question to a provider, which can come long after the run has ended. */
export function askObserver(record: IssueRecord): Decision | undefined {
  const { asked, delivered } = lastDelivered(record) ?? {};
  if (!asked || !delivered) return undefined;
  const reason = `Asking a provider for evidence of the ${asked.class === 'product' ? 'outcome' : 'recurrence'}.`;
  return { step: { name: 'observe', sha: delivered.headSha }, phase: 'done', reason };
}
