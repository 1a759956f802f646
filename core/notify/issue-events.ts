import type { IssueRecord } from '../issue/record.ts';
import type { Status } from '../messages.ts';
import { issueId } from '../names.ts';
import type { EventType } from './events.ts';

/** A state that an Issue can enter many times. */
interface Halt {
  type: 'needs-you' | 'stopped';
  /** Distinguishes it from the last halt, when the work between the two was too brief to be reported. */
  cause?: string;
}

/** How far an Issue's events have been announced. Label events and pull requests are numbered in order. */
export interface IssueProgress {
  approval: number;
  opened: number;
  merged: number;
  halts: number;
  halt?: Halt | undefined;
}

export interface DueEvent {
  id: string;
  type: EventType;
  reason: string;
  pull: number | undefined;
}

const NOTHING_ANNOUNCED: IssueProgress = { approval: 0, opened: 0, merged: 0, halts: 0 };

/** The events since `told`. They come from the record where it can say, as a status may be stale or skipped. */
export function dueIssueEvents(
  record: IssueRecord,
  status: Status,
  told: IssueProgress = NOTHING_ANNOUNCED,
): { events: DueEvent[]; progress: IssueProgress } {
  const progress = { ...told };
  const events: DueEvent[] = [];
  const add = (type: EventType, fact: number | string, reason: string, pull: number | undefined): void => {
    events.push({ id: `${issueId(record)}-${type}-${fact}`, type, reason, pull });
  };
  const pull = record.work.delivery.pull;

  for (const { eventId, by, digest } of record.approvals) {
    if (!digest || eventId <= told.approval) continue;
    add('started', eventId, `Approved by ${by}.`, pull?.number);
    progress.approval = eventId;
  }
  for (const number of [...record.earlierPulls, ...(pull ? [pull.number] : [])]) {
    if (number > progress.opened && !record.adopted) {
      add('pull-request-opened', number, `Pull request ${number} was opened.`, number);
      progress.opened = number;
    }
    if (number > progress.merged && isMerged(record, number)) {
      add('merged', number, `Pull request ${number} was merged.`, number);
      progress.merged = number;
    }
  }

  const halt = haltOf(record, status);
  if (!halt) progress.halt = undefined;
  else if (halt.type !== told.halt?.type || (halt.cause !== undefined && halt.cause !== told.halt.cause)) {
    const { reason, ...entered } = halt;
    progress.halt = entered;
    progress.halts += 1;
    add(halt.type, `${record.run.approval}-${progress.halts}`, reason, pull?.number);
  }
  return { events, progress };
}

function isMerged({ work, receipts }: IssueRecord, number: number): boolean {
  if (work.delivery.pull?.number === number) return work.delivery.state === 'merged';
  return receipts.some(({ pullRequest }) => pullRequest === number);
}

function haltOf({ run, work, lastSession }: IssueRecord, status: Status): (Halt & { reason: string }) | undefined {
  if (run.state === 'unapproved') return undefined;
  const { approval } = run;
  if (run.cause === 'refused') return { type: 'needs-you', cause: `${approval}`, reason: run.reason };
  // A retry opens a session, or starts the wait for checks again.
  const attempt = `${approval} ${lastSession} ${work.delivery.head?.since ?? 0}`;
  if (run.cause && run.cause !== 'merged') return { type: 'stopped', cause: attempt, reason: run.reason };
  const blocker = run.state === 'active' ? work.blocker : undefined;
  if (blocker) return { type: 'needs-you', cause: `${attempt} ${blocker.kind}`, reason: blocker.reason };
  return status.phase === 'needs-you' ? { type: 'needs-you', reason: status.reason } : undefined;
}
