// The challenge: an independent review of a pull request's head, by another agent or a provider.

import { addMessage } from '../issue/conversation.ts';
import type { AttemptId, Unfinished } from '../issue/events.ts';
import type { Feature } from '../issue/feature.ts';
import { type Handlers, on } from '../issue/handler.ts';
import { type IssueRecord, isActive, type Work } from '../issue/record.ts';
import { type Role, roleId } from '../issue/role.ts';
import { ofOpenSession, openSession, retryAfterFailure } from '../issue/sessions.ts';
import { budgetBlocker } from '../issue/spend.ts';
import type { Blocker } from '../issue/state.ts';
import { short } from '../names.ts';
import type { Review } from '../pull/review.ts';
import { type Facts, runReview } from '../rule.ts';
import type { Settings } from '../settings.ts';
import type { Decision } from '../step.ts';
import {
  findingId,
  isFinding,
  isRecheckOwed,
  recheckStep,
  requireFindingsSettled,
  requireRecheck,
  stopWaitingForReply,
} from './findings.ts';
import type { Challenge, ChallengeReview, ChallengeRule } from './state.ts';

const CHALLENGER: Role = { kind: 'challenger' };

export type ChallengeEvent =
  | ({ type: 'challenge-began' } & Pick<ChallengeReview, 'sha' | 'baseSha' | 'provider' | 'agent'>)
  | { type: 'challenge-blocked'; sha: string; blocker: Blocker }
  | { type: 'challenge-failed'; result: number; blocker: Blocker }
  | { type: 'challenger-ended'; attempt: AttemptId; end: { kind: 'reviewed' } | Unfinished }
  | { type: 'findings-posted'; result: number; count: number; url: string };

export function newestReview({ challenge }: Work): ChallengeReview | undefined {
  return challenge?.recheck ?? challenge;
}

/** The work, while this head's challenge or recheck has yet to begin. */
export function awaitingChallenge(record: IssueRecord, { sha }: { sha: string }): Work | false {
  const { work } = record;
  const isIdle = isActive(record) && !work.blocker && !work.session;
  return isIdle && work.delivery.head?.sha === sha && (!work.challenge || isRecheckOwed(work)) && work;
}

/** The challenge, while the findings of this result have yet to be posted. */
function awaitingFindings({ work }: IssueRecord, { result }: { result: number }): Challenge | undefined {
  const review = newestReview(work);
  return review?.result === result && review.findings === undefined ? work.challenge : undefined;
}

export const challengeHandlers: Handlers<ChallengeEvent> = {
  'challenge-began': on(awaitingChallenge, (work, { sha, baseSha, provider, agent }, { record }) => {
    const review: ChallengeReview = { sha, baseSha, provider, agent, messages: [], repairs: 0, failures: 0 };
    if (work.challenge) work.challenge.recheck = review;
    else work.challenge = review;
    // A provider's findings are stored under an attempt's number, as an agent's are.
    if (agent === undefined) review.result = ++record.lastAttempt;
    else {
      review.startingCommit = { attempt: record.lastAttempt, base: sha };
      openSession(record, review, 'task');
    }
  }),
  'challenge-blocked': on(awaitingChallenge, (work, { blocker }) => (work.blocker = blocker)),
  'challenge-failed': on(awaitingFindings, (_, { blocker }, { record }) => giveUp(record.work, blocker)),
  'challenger-ended': on(
    (record, { attempt }) => ofOpenSession(record, newestReview(record.work), attempt),
    (review, { attempt, end }, context) => {
      const { work } = context.record;
      if (end.kind === 'reviewed') Object.assign(review, { result: attempt.number, session: undefined });
      else if (end.kind !== 'failed') work.blocker = end.blocker;
      else if (retryAfterFailure(context, review, end))
        giveUp(work, cannotChallenge(work, `${review.agent} failed: ${end.reason}`));
      if (end.kind === 'halted') openSession(context.record, review, 'retry');
    },
  ),
  'findings-posted': on(awaitingFindings, (challenge, { count, url }, { record: { work }, now }) => {
    (challenge.recheck ?? challenge).findings = count;
    if (count === 0) return;
    challenge.raisedAt = now;
    // What a recheck finds goes to a person, so that paid reviews and repairs cannot go round.
    if (challenge.recheck) return;
    for (let index = 0; index < count; index++) {
      const by = `the challenge, finding ${index + 1}`;
      addMessage(work, { id: findingId(index), kind: 'feedback', by, url, expects: 'change', wakes: true });
    }
  }),
};

export const challenges: Feature = {
  participants(work) {
    const review = newestReview(work);
    if (!review) return [];
    const { agent = '', attempt } = review;
    const [mayRun, needsWorkspace] = [!work.blocker && !work.session, review.session !== undefined];
    return [{ role: CHALLENGER, conversation: review, agent, attempt, mayRun, needsWorkspace }];
  },
  onApproved({ work }, { isNewText }) {
    if (isNewText) dropChallenge(work);
  },
  onObserved({ record, settings }) {
    const { work } = record;
    const { session, agent = '' } = newestReview(work) ?? {};
    if (session && !Object.hasOwn(settings.agents, agent))
      giveUp(work, cannotChallenge(work, `The agent "${agent}" is no longer configured.`));
    if (session && !work.session) work.blocker ??= budgetBlocker(record, session.number, settings);
    stopWaitingForReply(work);
  },
  onNewBranch: ({ work }) => dropUnfinished(work),
  onExpired({ challenge }, after) {
    // Findings cannot be read from GitHub again, as people's feedback can.
    if (challenge?.findings !== after.messages.filter(isFinding).length) return dropChallenge(after);
    after.challenge = challenge;
    dropUnfinished(after);
    for (const review of [challenge, challenge.recheck]) delete review?.checkpoint;
  },
  rules: {
    afterPublish: [runChallenger],
    beforeCi: [requireChallenge],
    afterCi: [requireRecheck, requireFindingsSettled],
  },
};

/** A review that has begun is finished, on the commit that it began with. */
function runChallenger(facts: Facts): Decision | undefined {
  const { work } = facts.record;
  const { session, agent = '', host, sha = '' } = newestReview(work) ?? {};
  if (!session) return undefined;
  const review = { node: roleId(CHALLENGER), session, agent, host };
  return runReview(facts, review, {
    retrying: 'Trying the second review again shortly.',
    working: work.challenge?.recheck
      ? `${agent} is checking that the challenge's findings are fixed in ${short(sha)}.`
      : `${agent} is making an independent challenge of ${short(sha)}: a second review.`,
  });
}

function requireChallenge({ record: { work }, policy, head }: Review): Decision | undefined {
  const recheck = work.challenge?.recheck;
  if (recheck && recheck.findings === undefined) return recheckStep(head.sha, recheck.sha);
  if (!isChallengeOwed(work, policy.challenge)) return undefined;
  const reason = `Getting an independent challenge of ${short(work.challenge?.sha ?? head.sha)}: a second review.`;
  return { step: { name: 'challenge', sha: head.sha }, phase: 'verifying', reason };
}

export function isChallengeOwed({ route, challenge }: Work, rule: ChallengeRule): boolean {
  if (challenge) return challenge.findings === undefined;
  return rule === 'always' || (rule === 'material' && route?.name !== 'routine');
}

/** Another model is the most independent, and then another agent. With neither, a fresh context is all there is. */
export function chooseChallenger(author: string, agents: Settings['agents']): string {
  const others = Object.keys(agents).filter((name) => name !== author);
  return others.find((name) => agents[name]?.model !== agents[author]?.model) ?? others[0] ?? author;
}

/** Nothing takes the chosen reviewer's place: a person decides. */
export function cannotChallenge({ challenge }: Work, why: string): Blocker {
  const what =
    challenge?.findings === undefined
      ? 'The independent challenge could not be made, so the change lacks its second review.'
      : "The recheck could not be made, so nobody has seen that the challenge's findings are fixed.";
  return { kind: 'provider', reason: `${what} ${why}` };
}

function giveUp(work: Work, blocker: Blocker): void {
  dropUnfinished(work);
  work.blocker = blocker;
}

/** A challenge that is finished stays when its recheck is not. */
function dropUnfinished(work: Work): void {
  const { challenge } = work;
  if (challenge?.findings === undefined) dropChallenge(work);
  else if (challenge.recheck?.findings === undefined) delete challenge.recheck;
}

/** The work then needs a new one. */
function dropChallenge(work: Work): void {
  delete work.challenge;
  work.messages = work.messages.filter((message) => !isFinding(message));
}
