// An outsider's Issue, in a repository whose CI has secrets: each push of the agent's work waits for a person.
import { short } from '../names.ts';
import type { Comment } from '../snapshot.ts';
import type { IssueRecord } from './record.ts';
import type { Work } from './work.ts';

/**
 * Who without write access wrote any of the Issue's approved texts, as the agent may remember them all. Null for
 * nobody, and undefined when the record does not say.
 */
export function outsiderOf({ approvals }: IssueRecord): string | null | undefined {
  const texts = approvals.filter(({ digest }) => digest);
  const known = texts.find(({ outsider }) => outsider) ?? texts.at(-1);
  return known?.outsider;
}

export function isPushApproved({ pushApproval }: Work, sha: string): boolean {
  return pushApproval?.sha === sha && pushApproval.by !== undefined;
}

/** The commit has been shown on the Issue. */
export function awaitPushApproval(work: Work, sha: string, reason: string): void {
  delete work.publishing;
  if (isPushApproved(work, sha)) return;
  work.pushApproval = { sha };
  // A session that a person asked for in the meantime goes ahead, and brings a commit of its own.
  if (!work.session) work.hold = { kind: 'outsider', reason };
}

/** The commit that was shown and is not published yet. */
export function waitingPush({ pushApproval, candidate, published }: Work): string | undefined {
  const sha = pushApproval?.sha;
  return sha === candidate?.sha && sha !== published?.sha ? sha : undefined;
}

/** Returns why not. */
export function approvePush(work: Work, waiting: string, named: string, { by, bot }: Comment): string | undefined {
  if (bot) return `${by} is a bot, and only a person's approval counts.`;
  if (named.length < short(waiting).length || !waiting.startsWith(named))
    return `${by} approved ${named}, but the commit that waits to be pushed is ${short(waiting)}.`;
  work.pushApproval = { sha: waiting, by };
  if (work.hold?.kind !== 'outsider') return undefined;
  delete work.hold;
  // Before any session that came due while it waited, which would replace it.
  work.publishing = waiting;
  return undefined;
}
