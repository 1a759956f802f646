import type { SourceText } from './wording/source.ts';

export const REMEMBERED_EVENTS = 1000;

/** What Control knows of one key of one source. */
export interface SourceThread {
  count: number;
  latest?: SourceText & { at: number };
  /** The latest events by a digest of their ids. False until all that one calls for is on GitHub. */
  events: [id: string, finished: boolean][];
  /** How many of its Issues were deleted or transferred. */
  lost: number;
  /** How often its Issue was opened or reopened, and the last of those times that has been followed up. */
  openings: number;
  settled: number;
  commentId?: number | undefined;
}

export function newThread(): SourceThread {
  return { count: 0, events: [], lost: 0, openings: 1, settled: 0 };
}

export function isFinished({ events }: SourceThread, id: string): boolean {
  return events.some(([known, finished]) => known === id && finished);
}

/** An event that is sent again after a failure counts once, and does not displace a later one's text. */
export function enterEvent(thread: SourceThread, id: string, text: SourceText, at: number): void {
  if (thread.events.some(([known]) => known === id)) return;
  thread.events = [...thread.events.slice(1 - REMEMBERED_EVENTS), [id, false]];
  thread.count += 1;
  thread.latest = { ...text, at };
}

/** The Issue now shows every event so far, those whose own requests failed included. */
export function finishEvents(thread: SourceThread): void {
  thread.events = thread.events.map(([id]) => [id, true]);
  thread.settled = thread.openings;
}
