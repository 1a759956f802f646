import type { Approval } from './issue/record.ts';
import type { Command, IssueStatus, Phase, Status } from './messages.ts';
import { oneLine } from './wording/text.ts';

const KEPT_ENTRIES = 50;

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
  id?: string;
}

/** What operators are shown of an Issue. Nothing is decided from it. */
export interface Journal {
  decision?: { step: string; status: IssueStatus; facts: Fact[] };
  timeline: Entry[];
  /** The last label event that was entered, so that it does not come back once it has dropped off the timeline. */
  approval?: number;
}

function enter(journal: Journal, entry: Entry): void {
  if (entry.id && journal.timeline.some(({ id }) => id === entry.id)) return;
  journal.timeline = [...journal.timeline, entry].slice(-KEPT_ENTRIES);
}

export function lastStatus({ timeline }: Journal): (Entry & { phase: Phase }) | undefined {
  return timeline.findLast((entry): entry is Entry & { phase: Phase } => entry.phase !== undefined);
}

/** A decision calls a session `working` even while it waits for its slot. */
export function recordedStatus(journal: Journal): IssueStatus | undefined {
  const { decision } = journal;
  const last = lastStatus(journal);
  if (!decision || !last || (!['session', 'graph'].includes(decision.step) && last.phase !== decision.status.phase))
    return decision?.status;
  return { ...decision.status, phase: last.phase, reason: last.text, since: enteredAt(journal, last.phase) };
}

/** When it entered the phase, if that is still the last one that was shown. */
export function enteredAt({ timeline }: Journal, phase: Phase): string | undefined {
  const statuses = timeline.filter((entry) => entry.phase);
  return statuses[statuses.findLastIndex((entry) => entry.phase !== phase) + 1]?.at;
}

/** Returns whether the phase is a new one. */
export function enterStatus(journal: Journal, { phase, reason }: Status, at: string): boolean {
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

export function enterCommand(journal: Journal, { id, name, by, text, node }: Command, at: string): void {
  const what = `${name}${node ? ` for ${oneLine(node, 40)}` : ''} from ${by}${text ? `: ${oneLine(text, 200)}` : '.'}`;
  enter(journal, { id, at, by, text: what });
}
