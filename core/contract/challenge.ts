// The challenge: an independent review of a pull request's head, by another agent or a provider.

import { addMessage, type Message } from '../issue/conversation.ts';
import type { AttemptId, Unfinished } from '../issue/events.ts';
import type { Feature } from '../issue/feature.ts';
import { always, type Handlers, on } from '../issue/handler.ts';
import { type IssueRecord, isActive, type Work } from '../issue/record.ts';
import { type Role, roleId } from '../issue/role.ts';
import { ofOpenSession, openSession, retryAfterFailure } from '../issue/sessions.ts';
import { budgetBlocker } from '../issue/spend.ts';
import type { Blocker } from '../issue/state.ts';
import { short } from '../names.ts';
import type { Review } from '../pull/review.ts';
import { type Facts, queuedFor } from '../rule.ts';
import type { Settings } from '../settings.ts';
import type { Decision } from '../step.ts';
import type { Challenge, ChallengeRule } from './state.ts';

const CHALLENGER: Role = { kind: 'challenger' };

export type ChallengeEvent =
  | ({ type: 'challenge-began' } & Pick<Challenge, 'sha' | 'baseSha' | 'provider' | 'agent' | 'result'>)
  | { type: 'challenge-blocked'; sha: string; blocker: Blocker }
  /** A provider's findings are stored under an attempt's number, as an agent's are. */
  | { type: 'attempt-reserved' }
  | { type: 'challenger-ended'; attempt: AttemptId; end: { kind: 'reviewed' } | Unfinished }
  | { type: 'findings-posted'; result: number; count: number; url: string };

/** The work, while this head's challenge has yet to begin. */
export function awaitingChallenge(record: IssueRecord, { sha }: { sha: string }): Work | false {
  const { work } = record;
  return isActive(record) && work.delivery.head?.sha === sha && !work.challenge && !work.blocker && work;
}

export const challengeHandlers: Handlers<ChallengeEvent> = {
  'challenge-began': on(awaitingChallenge, (work, { sha, baseSha, provider, agent, result }, { record }) => {
    work.challenge = { sha, baseSha, provider, agent, result, messages: [], repairs: 0, failures: 0 };
    if (agent === undefined) return;
    work.challenge.startingCommit = { attempt: record.lastAttempt, base: sha };
    openSession(record, work.challenge, 'task');
  }),
  'challenge-blocked': on(awaitingChallenge, (work, { blocker }) => (work.blocker = blocker)),
  'attempt-reserved': on(always, (record) => (record.lastAttempt += 1)),
  'challenger-ended': on(
    (record, { attempt }) => ofOpenSession(record, record.work.challenge, attempt),
    (challenge, { attempt, end }, context) => {
      const { work } = context.record;
      if (end.kind === 'reviewed') Object.assign(challenge, { result: attempt.number, session: undefined });
      else if (end.kind !== 'failed') work.blocker = end.blocker;
      else if (retryAfterFailure(context, challenge, end)) giveUp(work, `${challenge.agent} failed: ${end.reason}`);
      if (end.kind === 'halted') openSession(context.record, challenge, 'retry');
    },
  ),
  // Findings count as feedback, so each is fixed or declined once, and answered on the pull request.
  'findings-posted': on(
    ({ work: { challenge } }, { result }) => challenge?.result === result && challenge,
    (challenge, { count, url }, { record: { work } }) => {
      challenge.findings = count;
      for (let index = 0; index < count; index++) {
        const by = `the challenge, finding ${index + 1}`;
        addMessage(work, { id: findingId(index), kind: 'feedback', by, url, wakes: true });
      }
    },
  ),
};

export const challenges: Feature = {
  participants({ challenge, blocker, session }) {
    if (!challenge) return [];
    const { agent = '', attempt } = challenge;
    const [mayRun, needsWorkspace] = [!blocker && !session, challenge.session !== undefined];
    return [{ role: CHALLENGER, conversation: challenge, agent, attempt, mayRun, needsWorkspace }];
  },
  onApproved({ work }, { isNewText }) {
    if (isNewText) dropChallenge(work);
  },
  onObserved({ record, settings }) {
    const { work } = record;
    const { session, agent = '' } = work.challenge ?? {};
    if (session && !Object.hasOwn(settings.agents, agent))
      giveUp(work, `The agent "${agent}" is no longer configured.`);
    if (session && !work.session) work.blocker ??= budgetBlocker(record, session.number, settings);
  },
  onNewBranch({ work }) {
    if (work.challenge?.findings === undefined) dropChallenge(work);
  },
  onExpired({ challenge }, after) {
    // Findings cannot be read from GitHub again, as people's feedback can.
    if (challenge?.findings !== after.messages.filter(isFinding).length) dropChallenge(after);
    else after.challenge = { ...challenge, checkpoint: undefined };
  },
  rules: { afterPublish: [runChallenger], beforeCi: [requireChallenge] },
};

/** A challenge that has begun is finished, on the commit that it began with. */
function runChallenger({ record: { work }, settings, now, priority }: Facts): Decision | undefined {
  const { session, agent = '', host, sha = '' } = work.challenge ?? {};
  if (!session) return undefined;
  const forMs = (session.after?.notBefore ?? 0) - now;
  if (forMs > 0) return queuedFor(forMs, 'Trying the second review again shortly.');
  const endpoint = settings.agents[agent]?.endpoint ?? '';
  return {
    step: { name: 'session', session: session.number, node: roleId(CHALLENGER), agent, endpoint, host, ...priority },
    phase: 'working',
    reason: `${agent} is making an independent challenge of ${short(sha)}: a second review.`,
  };
}

function requireChallenge({ record: { work }, policy, head }: Review): Decision | undefined {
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
export function cannotChallenge(why: string): Blocker {
  const reason = `The independent challenge could not be made, so the change lacks its second review. ${why}`;
  return { kind: 'provider', reason };
}

function giveUp(work: Work, why: string): void {
  delete work.challenge;
  work.blocker = cannotChallenge(why);
}

export function isFinding({ id }: Message): boolean {
  return id.startsWith('finding-');
}

export function findingId(index: number): string {
  return `finding-${index + 1}`;
}

/** The work then needs a new one. */
function dropChallenge(work: Work): void {
  delete work.challenge;
  work.messages = work.messages.filter((message) => !isFinding(message));
}
