import type { Approval } from './issue/record.ts';
import { type Command, type IssueStatus, type Phase, type Status, WAITING_FOR_SLOT } from './messages.ts';
import type { Need } from './needs.ts';
import { oneLine } from './wording/text.ts';

/** Counted apart, so that a status which keeps changing pushes no failure or command off the timeline. */
const KEPT = { statuses: 50, others: 300 };

export interface Fact {
  name: string;
  value: string;
}

export interface Entry {
  at: string;
  text: string;
  /** For a change of status. */
  phase?: Phase;
  /** For what somebody did. */
  by?: string;
  /** For a failed check or a terminate. */
  isFailure?: boolean;
  id?: string;
}

/** What operators are shown of an Issue. Nothing is decided from it. */
export interface Journal {
  decision?: { step: string; status: IssueStatus; facts: Fact[]; onGitHub?: 'open' | 'closed' | 'gone' };
  timeline: Entry[];
  /** The last label event that was entered, so that it does not come back once it has dropped off the timeline. */
  approval?: number;
  /** The first run id of the workflow that last assessed the Issue, and since when. */
  workflow?: { id: string; since: string; isEnding?: boolean };
  /** Each reason for which the Issue has needed a person. */
  needs?: Need[];
  /** When a check run was last stored. */
  checkedAt?: string;
}

export function enter(journal: Journal, entry: Entry): void {
  if (entry.id && journal.timeline.some(({ id }) => id === entry.id)) return;
  const isStatus = entry.phase !== undefined;
  const alike = journal.timeline.filter(({ phase }) => (phase !== undefined) === isStatus);
  const dropped = alike.length >= (isStatus ? KEPT.statuses : KEPT.others) ? alike[0] : undefined;
  journal.timeline = [...journal.timeline.filter((each) => each !== dropped), entry];
}

export function lastStatus({ timeline }: Journal): (Entry & { phase: Phase }) | undefined {
  return timeline.findLast((entry): entry is Entry & { phase: Phase } => entry.phase !== undefined);
}

/** A decision calls a session `working` even while it waits for its slot. */
export function recordedStatus(journal: Journal): IssueStatus | undefined {
  const { decision } = journal;
  const last = lastStatus(journal);
  if (!decision) return undefined;
  const takesSlot = ['session', 'graph'].includes(decision.step);
  if (takesSlot && !last) return { ...decision.status, phase: 'queued', reason: WAITING_FOR_SLOT };
  if (!last || (!takesSlot && last.phase !== decision.status.phase)) return decision.status;
  return { ...decision.status, phase: last.phase, reason: last.text, since: enteredAt(journal, last.phase) };
}

/** When it entered the phase, if that is still the last one that was shown. */
export function enteredAt({ timeline }: Journal, phase: Phase): string | undefined {
  const statuses = timeline.filter((entry) => entry.phase);
  return statuses[statuses.findLastIndex((entry) => entry.phase !== phase) + 1]?.at;
}

/** Returns whether the phase is a new one. */
export function enterStatus(journal: Journal, { phase, reason, need }: Status, at: string): boolean {
  const isRoutine = phase === 'in-review' && (need === 'review' || need === 'merge');
  if (need && !isRoutine && phase !== 'stopped') journal.needs = [...new Set([...(journal.needs ?? []), need])];
  const last = lastStatus(journal);
  if (last?.phase !== phase || last.text !== reason) enter(journal, { at, phase, text: reason });
  return last?.phase !== phase;
}

export function enterApproval(journal: Journal, { eventId, by, at, refused }: Approval): void {
  if (journal.approval === eventId) return;
  journal.approval = eventId;
  const text = refused ? `The label from ${by} was refused: ${refused}` : `Approved by ${by}.`;
  enter(journal, { at, by, text });
}

export function enterCommand(journal: Journal, { id, name, by, text: said, node, subject }: Command, at: string): void {
  const text = said || subject;
  const what = `${name}${node ? ` for ${oneLine(node, 40)}` : ''} from ${by}${text ? `: ${oneLine(text, 200)}` : '.'}`;
  enter(journal, { id, at, by, text: what });
}

export const TERMINATED = 'Its workflow was terminated in Temporal.';

/** Enters the loss of the workflow before this one, unless that meant to end. `before` is the record's, if it has one. */
export function enterWorkflow(
  journal: Journal,
  current: { id: string; isEnding: boolean },
  before: string | undefined,
  at: string,
): void {
  const { id = before, isEnding, since = at } = journal.workflow ?? {};
  if (id && id !== current.id && !isEnding)
    enter(journal, {
      id: `terminated-${id}`,
      at,
      isFailure: true,
      text: 'Its workflow was terminated in Temporal, or lost with its database.',
    });
  journal.workflow = { ...current, since: id === current.id ? since : at };
}
