import { isTrigger, sameName } from '../../core/names.ts';
import { PROFILE_LABEL } from '../../core/profile.ts';
import type { Labels } from '../../core/settings.ts';
import type { IssueEvent } from './issues.ts';
import type { Trust } from './trust.ts';

// People with triage access can add and remove labels, but must not steer by them.

function lastOfEachLabel(events: IssueEvent[]): (IssueEvent & { name: string })[] {
  const labelled = events.flatMap((event) => (event.label ? { ...event, name: event.label.name } : []));
  return labelled.filter((event) => event === labelled.findLast(({ name }) => sameName(name, event.name)));
}

/** The profile of the newest `profile:NAME` label that a trusted person added. */
export async function labelledProfile(events: IssueEvent[], trust: Trust): Promise<string | undefined> {
  for (const { event, name, actor } of lastOfEachLabel(events).reverse()) {
    const isProfile = event === 'labeled' && name.toLowerCase().startsWith(PROFILE_LABEL);
    if (isProfile && (await trust(actor))) return name.slice(PROFILE_LABEL.length).trim().toLowerCase();
  }
  return undefined;
}

/** The labels as the approver saw them, with what trusted people have changed since. */
export async function vouchedLabels(
  current: string[],
  events: IssueEvent[],
  { approval, labels, trust }: { approval: number; labels: Labels; trust: Trust },
): Promise<string[]> {
  const vouched = new Map(current.map((name) => [name.toLowerCase(), name]));
  const changes = events.flatMap(({ label, ...event }) => (label ? { ...event, name: label.name } : []));
  for (const { name } of changes) vouched.delete(name.toLowerCase());
  for (const { id, event, name, actor } of changes) {
    const isControls = isTrigger(name, labels) || sameName(name, labels.needs_you);
    if (id > approval && !isControls && !(await trust(actor))) continue;
    if (event === 'labeled') vouched.set(name.toLowerCase(), name);
    else vouched.delete(name.toLowerCase());
  }
  return [...vouched.values()];
}
