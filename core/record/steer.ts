import { activeGraph } from '../graph/state.ts';
import type { Lane, Message } from './lane.ts';
import type { IssueRecord, Run, RunEnd } from './record.ts';
import { causeOfUnseen, hasUnseenOrder, openSession } from './sessions.ts';
import { spendOf } from './spend.ts';
import type { HoldKind, Work } from './work.ts';

/** The holds that a plain comment answers. Elsewhere a comment may be talk between people, and spends nothing. */
const ANSWERED_BY_REPLY: HoldKind[] = ['question', 'blocked', 'no-change', 'ci'];

const NEEDS_NEW_LABEL: RunEnd['kind'][] = ['refused', 'expired', 'pull-closed', 'merged'];

export function canResume({ end }: Run): boolean {
  return !end || !NEEDS_NEW_LABEL.includes(end.kind);
}

export function awaitsReply({ hold, session }: Work): boolean {
  return hold ? ANSWERED_BY_REPLY.includes(hold.kind) : session !== undefined;
}

export function addMessage(lane: Lane, message: Omit<Message, 'seen'>): void {
  if (!lane.messages.some(({ id }) => id === message.id)) lane.messages.push({ ...message, seen: false });
}

/** Lets the work go on from wherever it halted. `interrupted` is true when its run had ended or changed agent. */
export function resumeWork(record: IssueRecord, work: Work, interrupted: boolean): void {
  const { hold, session } = work;
  // Only a retry gives up the pull request, and until then no session is worth its cost.
  if (hold?.kind === 'withdrawn') return;
  // A record's copy may have missed the start of an attempt, whose number must not be given again.
  if (hold?.kind === 'damaged') record.fence += 1;
  delete work.hold;
  delete work.handed;
  delete work.head?.failsWithBase;
  work.ciRepairs = 0;
  if (hold) {
    work.repairs = 0;
    work.failures = 0;
    if (session?.after) session.after.notBefore = 0;
  }

  if (session) {
    // Starting again after a stop is a session of its own, unlike resuming after a crash.
    if (interrupted && spendOf(record, session.number)) openSession(record, work, 'retry');
  } else if (hasUnseenOrder(work)) {
    openSession(record, work, causeOfUnseen(work));
  } else if (hold?.kind === 'unverified') {
    // The commands may have been mended since, and checking again is free.
    delete work.verdict;
  } else if (work.verdict?.passed === false) {
    openSession(record, work, 'repair');
  } else if (hold?.result !== undefined && !activeGraph(work)) {
    openSession(record, work, 'retry');
  }
}

export function allowPath(work: Work, path: string, by: string): void {
  if (!work.allowedPaths.some((allowed) => allowed.path === path)) work.allowedPaths.push({ path, by });
  if (work.hold?.kind !== 'protected') return;
  delete work.hold;
  delete work.verdict;
}
