import { FEATURES } from '../features.ts';
import { keys } from '../store-keys.ts';
import { oldestUsableAttempt } from './conversation.ts';
import { ownTitlesOf } from './description.ts';
import { participantIn, participantsOf } from './participants.ts';
import { hasWork, type IssueRecord, isActive, isOver, newWork } from './record.ts';
import type { Role } from './role.ts';
import { finishRun } from './run.ts';

const NAMED_WITHIN_MS = 60 * 60_000;

export interface KeptWorkspace {
  round: number;
  role: Role;
  attempt: number;
  host: string;
  /** Unused for longer than its retention. */
  idle: boolean;
}

export function isWorkspaceWanted(record: IssueRecord, { round, role, attempt, host, idle }: KeptWorkspace): boolean {
  const { run, work } = record;
  const owner = participantIn(record, role);
  if (!hasWork(record) || isOver(work) || work.round !== round || run.cause === 'expired') return false;
  if (!owner?.needsWorkspace || attempt < oldestUsableAttempt(owner.conversation)) return false;
  const { session, host: lastHost } = owner.conversation;
  // An open session may have edits that no checkpoint holds.
  return !idle || (isActive(record) && session !== undefined && !work.blocker && lastHost === host);
}

/** A text reaches the store before the record names it, which no retention, however short, may come between. */
export function mayYetBeNamed(record: IssueRecord | undefined, key: string, ageMs: number): boolean {
  if (ageMs > NAMED_WITHIN_MS) return false;
  if (!record || !hasWork(record)) return true;
  const isText = key.startsWith(keys.message(record, ''));
  return isText && !record.work.messages.some(({ id }) => keys.message(record, id) === key);
}

export function checkpointId(attempt: number, unique: string): string {
  return `${attempt}-${unique}`;
}

/** Whether the record does not name this checkpoint and never will. The newest attempt may still be uploading one. */
export function isCheckpointOrphaned(record: IssueRecord, id: string): boolean {
  const number = Number.parseInt(id, 10);
  return !participantsOf(record).some(
    ({ conversation: { checkpoint, session }, attempt }) =>
      checkpoint?.key === keys.checkpoint(record, id) ||
      (session && (number === attempt || number > record.lastAttempt)),
  );
}

/** Makes an ended run's record forget its stored files. What was approved, spent and published stays. */
export function expire(record: IssueRecord): void {
  const { run, work } = record;
  const { title, allowedPaths, delivery, lastPullComment, reviewCommands, base, baseHistory, replaces } = work;
  for (const field of ['withdrawn', 'approved', 'leftForPerson'] as const) delete delivery[field];
  // Answered feedback stays, or it would come back as new.
  const messages = work.messages.filter(({ answer }) => answer?.told);
  const kept = { title, allowedPaths, delivery, lastPullComment, reviewCommands, base, baseHistory, replaces };
  record.work = { ...newWork(record.number, work.round), ...kept, messages };
  if (work.description) record.work.description = { title: work.description.title, ownTitles: ownTitlesOf(work) };
  for (const feature of FEATURES) feature.onExpired?.(work, record.work);
  if (run.state === 'stopped')
    finishRun(record, 'expired', `${run.reason} Its unpublished work has since been removed.`);
}
