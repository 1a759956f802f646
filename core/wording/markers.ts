import { isFinding } from '../contract/findings.ts';
import type { Message } from '../issue/conversation.ts';

// Markers are stored in users' comments: later releases must keep finding them.

const PREFIX = '<!-- agent-control:';
/** Release 0.1.0 put it into mentions and commands, and what it wrote is still on GitHub. */
const WORD_JOINER = '\u2060';

export const STATUS_MARKER = `${PREFIX}status -->`;
export const SOURCE_MARKER = `${PREFIX}source -->`;
export const WITHDRAWN_MARKER = `${PREFIX}withdrawn -->`;
export const REPLACED_MARKER = `${PREFIX}replaced -->`;

export function challengeMarker(result: number | undefined): string {
  return `${PREFIX}challenge ${result} -->`;
}

export function questionMarker(result: number): string {
  return `${PREFIX}question ${result} -->`;
}

export function planMarker(result: number): string {
  return `${PREFIX}plan ${result} -->`;
}

export function answerMarker(result: number): string {
  return `${PREFIX}answer ${result} -->`;
}

export function refusalMarker(id: string): string {
  return `${PREFIX}refusal ${id} -->`;
}

/** Such a comment never steers a run, whoever's login it appears under. */
export function hasMarker(body: string): boolean {
  return body.trimStart().startsWith(PREFIX);
}

/** Each challenge numbers its findings from 1, so the comment that has them is part of their name. */
export function answersMarker(first: Message | undefined): string {
  const comment = first && isFinding(first) ? `-${first.url?.split('-').at(-1)}` : '';
  return `${PREFIX}answers ${first?.id}${comment} -->`;
}

/** In the body of an Issue that Control opened, so that it is found again when GitHub's reply is lost. */
export function submissionMarker(id: string): string {
  return `${PREFIX}submission ${id} -->`;
}

const SUBMISSION = new RegExp(`${PREFIX}submission \\w+ -->\\s*$`);

export function endsWithSubmissionMarker(body: string): boolean {
  return SUBMISSION.test(body);
}

/** The text without what Control itself hides in an Issue that it opens. */
export function withoutOwnMarks(text: string): string {
  return text.replace(SUBMISSION, '').replaceAll(WORD_JOINER, '').trim();
}

export function changeMarker(sha: string): string {
  return `${PREFIX}change ${sha} -->`;
}

/** Around the part of a pull request's description that Control rewrites for each new head. */
export const CHECKS_MARKERS = [`${PREFIX}checks -->`, `${PREFIX}end -->`] as const;

/** Whether a text repeats something that Control wrote, as a bot that quotes comments would. */
export function isEcho(body: string): boolean {
  return body.includes(PREFIX) || body.includes(WORD_JOINER);
}
