import { FEATURES } from '../features.ts';
import { short } from '../names.ts';
import { expectNewChecks } from '../pull/waits.ts';
import { unblock } from './blockers.ts';
import { markDescribed } from './description.ts';
import type { PublishEvent } from './events.ts';
import { nameFixingCommit } from './feedback.ts';
import { type Handlers, on } from './handler.ts';
import { type IssueRecord, isActive, type Work } from './record.ts';
import type { Change } from './state.ts';

type Verified = Change & { state: 'verified' | 'publishing' };

/** A push that has begun is finished even when a session is due, whose commit must build on whatever reached GitHub. */
function dueForPush(record: IssueRecord, { sha }: { sha: string }): Verified | false {
  const { change, session } = record.work;
  const isDue = change.state === 'publishing' || (change.state === 'verified' && !session);
  return isActive(record) && isDue && change.candidate.sha === sha && change;
}

function beingPublished({ work: { change } }: IssueRecord, { sha }: { sha: string }): Verified | false {
  return change.state === 'publishing' && change.candidate.sha === sha && change;
}

export const publishHandlers: Handlers<PublishEvent> = {
  'publish-started': on(dueForPush, (change, { sha }, { record: { work }, now }) => {
    const { delivery } = work;
    // A push that is resumed may have reached GitHub already.
    const isFirstTry = change.state === 'verified' || delivery.lastMerge?.sha !== sha;
    if (delivery.pull && change.candidate.parents.length > 1 && isFirstTry) delivery.lastMerge = { sha, pushedAt: now };
    change.state = 'publishing';
  }),
  signed: on(beingPublished, ({ candidate, verdict }, { sha, signed }, { record }) => {
    Object.assign(candidate, { sha: signed, isSigned: true });
    for (const named of [verdict, record.work.pushApproval]) if (named?.sha === sha) named.sha = signed;
    if (verdict.examination?.reproduction) verdict.examination.reproduction.headSha = signed;
    for (const feature of FEATURES) feature.onSigned?.(record, sha, signed);
  }),

  pushed: on(beingPublished, ({ candidate }, { sha, history }, { record: { work }, now }) => {
    moveHead(work, sha, now);
    // The branch now has work that nobody was shown.
    if (candidate.parents.length === 1 && !isPushApproved(work, sha)) delete work.pushApproval;
    if (history) work.baseHistory = { ...history, cleanHead: sha };
  }),
  published: on(beingPublished, ({ candidate, verdict }, { sha, pull }, { record, settings, now }) => {
    const { work } = record;
    const { delivery, startingCommit } = work;
    if (delivery.head && !delivery.verdict) expectNewChecks(delivery.head, settings.pull_requests.checks_grace, now);
    if (!delivery.pull && record.earlierPulls.length === 0) record.firstPullAt ??= now;
    // Should a person have ended the pull request already, the next reading sees that change.
    work.delivery = delivery.pull ? { ...delivery, verdict } : { ...delivery, state: 'open', pull, verdict };
    work.change = { state: 'published', candidate, verdict };
    work.edits = { unpublished: false, conflicts: [], unmarked: [], leftOut: work.edits.leftOut };
    // No workspace has this commit yet, so the next one may as well start from it.
    if (startingCommit && candidate.result === undefined)
      work.startingCommit = { attempt: startingCommit.attempt, base: sha };
    nameFixingCommit(work, sha);
    markDescribed(work);
  }),
  // An outsider's Issue, in a repository whose CI has secrets: each push of the agent's work waits for a person.
  'push-needs-approval': on(beingPublished, (change, { sha, reason }, { record: { work } }) => {
    change.state = 'verified';
    if (isPushApproved(work, sha)) return;
    work.pushApproval = { sha };
    // A session that a person asked for in the meantime goes ahead, and brings a commit of its own.
    if (!work.session) work.blocker = { kind: 'outsider', reason };
  }),
  'publish-needs-sync': on(beingPublished, ({ candidate, verdict }, { cause }, { record }) => {
    record.work.change = { state: 'syncing', cause, candidate, verdict };
  }),
  'publish-blocked': on(beingPublished, (change, { blocker }, { record }) => {
    change.state = 'verified';
    record.work.blocker = blocker;
  }),
};

/** Notes the commit that the branch is at. Nothing that was known of the head before it still holds. */
export function moveHead(work: Work, sha: string, now: number): void {
  const { delivery } = work;
  if (delivery.head?.sha === sha) return;
  const head = { sha, since: now, rerunChecks: [], rerunSuites: [] };
  work.delivery = delivery.state === 'none' ? { state: 'pushed', head } : { ...delivery, head };
}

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

/** The commit that was shown and is not published yet. */
export function waitingPush({ pushApproval, change, delivery }: Work): string | undefined {
  const sha = pushApproval?.sha;
  return sha === change.candidate?.sha && sha !== delivery.verdict?.sha ? sha : undefined;
}

/** Returns why not. */
export function approvePush(work: Work, waiting: string, named: string, by: string): string | undefined {
  if (named.length < short(waiting).length || !waiting.startsWith(named))
    return `${by} approved ${named}, but the commit that waits to be pushed is ${short(waiting)}.`;
  work.pushApproval = { sha: waiting, by };
  const { change } = work;
  // Before any session that came due while it waited, which would replace it.
  if (unblock(work, 'approve') && change.state === 'verified') work.change = { ...change, state: 'publishing' };
  return undefined;
}
