import { sameName } from '../names.ts';

export const EVENT_TYPES = ['started', 'pull-request-opened', 'needs-you', 'merged', 'stopped', 'paused'] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** How long one event is offered to one receiver. */
export const RETRY_WINDOW_MS = 24 * 3_600_000;
export const ANSWER_WITHIN_MS = 10_000;

export interface IssueData {
  repo: string;
  issue: string;
  title: string;
  url: string;
  agent: string;
  pullRequest: string | null;
  reason: string;
}

export interface PauseData {
  /** `all`, `repo:OWNER/NAME`, or the scope of an outage. */
  scope: string;
  repo: string | null;
  reason: string;
}

/** Also the body of a standard webhook, so receivers depend on these names. */
export interface LifecycleEvent {
  id: string;
  type: EventType;
  timestamp: string;
  data: IssueData | PauseData;
}

/** One event on its way to one receiver. It is recorded in a history, so it names the receiver and no more. */
export interface Notice {
  receiver: string;
  event: LifecycleEvent;
}

export interface Filters {
  events?: EventType[] | undefined;
  repos?: string[] | undefined;
}

/** `listedName` is the repository's name in control.yaml, which a rename leaves behind. */
export function noticesOf(event: LifecycleEvent, receivers: Record<string, Filters>, listedName?: string): Notice[] {
  const { repo } = event.data;
  const isAbout = (name: string): boolean => repo === null || sameName(name, repo) || sameName(name, listedName ?? '');
  return Object.entries(receivers)
    .filter(([, { events, repos }]) => (events?.includes(event.type) ?? true) && (repos?.some(isAbout) ?? true))
    .map(([receiver]) => ({ receiver, event }));
}
