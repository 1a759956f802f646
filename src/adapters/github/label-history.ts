import { PROFILE_LABEL } from '../../core/contract/profile.ts';
import { isTrigger, sameName } from '../../core/names.ts';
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

export async function removedByStrangers(events: IssueEvent[], labels: Labels, trust: Trust): Promise<string[]> {
  const removed: string[] = [];
  for (const { event, name, actor } of lastOfEachLabel(events)) {
    const isControls = isTrigger(name, labels) || sameName(name, labels.needs_you);
    if (event === 'unlabeled' && !isControls && !(await trust(actor))) removed.push(name);
  }
  return removed;
}
