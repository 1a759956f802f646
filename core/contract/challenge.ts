import type { Lane, Message } from '../record/lane.ts';
import type { IssueRecord } from '../record/record.ts';
import { openSession, retryAfterFailure, type SessionFailure } from '../record/sessions.ts';
import { addMessage } from '../record/steer.ts';
import type { Work } from '../record/work.ts';
import type { Settings } from '../settings.ts';

/** Stands where a node's id does, for the session that reviews. No node can have this id. */
export const CHALLENGE = 'challenge';

export type ChallengeRule = 'material' | 'always' | 'never';

/** The one independent review that a pull request gets. */
export interface Challenge extends Lane {
  sha: string;
  /** The commit of the base that it branches from. */
  baseSha: string;
  provider: { class: string; name: string };
  /** For a review by an agent. */
  agent?: string;
  fence?: number;
  /** The attempt whose stored result has the findings. */
  result?: number;
  /** Set once they are on the pull request, and with the coordinator. */
  findings?: number;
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

export function beginChallenge(
  record: IssueRecord,
  work: Work,
  given: Pick<Challenge, 'sha' | 'baseSha' | 'provider' | 'agent' | 'result'>,
): void {
  work.challenge = { ...given, messages: [], repairs: 0, failures: 0 };
  if (given.agent === undefined) return;
  work.challenge.footing = { fence: record.fence, base: given.sha };
  openSession(record, work.challenge, 'task');
}

/** Nothing takes the chosen reviewer's place: a person decides. */
export function handOff(work: Work, why: string): void {
  delete work.challenge;
  work.hold = { kind: 'provider', reason: `The independent challenge could not be made. ${why}` };
}

export function failChallenge(
  record: IssueRecord,
  work: Work,
  end: SessionFailure,
  settings: Settings,
  now: number,
): void {
  const { challenge } = work;
  if (challenge && retryAfterFailure(record, challenge, end, settings, now))
    handOff(work, `${challenge.agent} failed: ${end.reason}`);
}

export function isFinding({ id }: Message): boolean {
  return id.startsWith('finding-');
}

/** The work is owed a new one. */
export function dropChallenge(work: Work): void {
  delete work.challenge;
  work.messages = work.messages.filter((message) => !isFinding(message));
}

export function findingId(index: number): string {
  return `finding-${index + 1}`;
}

/** Findings join the ledger of feedback, so each is fixed or declined once, and answered on the pull request. */
export function handFindingsOver(work: Work, challenge: Challenge, count: number, url: string): void {
  challenge.findings = count;
  for (let index = 0; index < count; index++)
    addMessage(work, {
      id: findingId(index),
      kind: 'feedback',
      by: `the challenge, finding ${index + 1}`,
      url,
      wakes: true,
    });
}
