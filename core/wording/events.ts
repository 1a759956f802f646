import type { IssueEvent } from '../apply.ts';
import { short } from '../names.ts';
import { describeCheck } from './checks.ts';
import { plural } from './text.ts';

type End = Extract<IssueEvent, { end: unknown }>['end'];

/** One line for a workflow's history, where the event's name does not say it all. */
export function summarize(event: IssueEvent): string | undefined {
  if (event.type === 'checks-passed') {
    const passed = `${plural(event.found.checks.length, 'command')} passed`;
    return event.found.examination?.baseChecks.result === 'weakened'
      ? `${passed}, with weakened checks.`
      : `${passed}.`;
  }
  if (event.type === 'checks-failed') return event.found.checks.map(describeCheck).at(-1);
  if (event.type === 'published') return `${short(event.sha)} is in pull request ${event.pull.number}.`;
  if (event.type === 'publish-needs-sync') return event.cause;
  if ('synced' in event && event.synced) {
    const { head, commit } = event.synced;
    return `The work builds on ${short(head)}, with ${plural(commit?.conflicts.length ?? 0, 'conflict')}.`;
  }
  return 'end' in event ? [event.end.kind, reasonOf(event.end)].filter(Boolean).join(': ') : reasonOf(event);
}

function reasonOf(told: IssueEvent | End): string | undefined {
  if ('blocker' in told) return told.blocker.reason;
  if ('result' in told && typeof told.result === 'object' && 'reason' in told.result) return told.result.reason;
  return 'reason' in told ? told.reason : undefined;
}
