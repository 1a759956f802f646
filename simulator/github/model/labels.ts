import { renderLabel } from '../render/issue.ts';
import { emitChange } from './events.ts';
import { addEvent, recordChange, touch } from './issues.ts';
import { type GitHub, recordWrite, sameName } from './state.ts';
import type { Account, Issue, Label, Repository } from './types.ts';

export function findLabel(labels: Label[], name: string): Label | undefined {
  return labels.find((label) => sameName(label.name, name));
}

export function createLabel(
  gh: GitHub,
  repo: Repository,
  actor: Account,
  { name, color = 'ededed', description }: { name: string; color?: string; description?: string },
): Label {
  const label = { id: gh.nextId(), name, color, description: description ?? null };
  repo.labels.push(label);
  recordWrite(gh, repo, actor, { kind: 'label.created', id: label.id, name });
  return label;
}

/** A label that the repository lacks is created, and one that the Issue already has is no change. */
export async function addLabels(gh: GitHub, issue: Issue, actor: Account, names: string[]): Promise<void> {
  for (const name of names) {
    if (findLabel(issue.labels, name)) continue;
    const label = findLabel(issue.repo.labels, name) ?? createLabel(gh, issue.repo, actor, { name });
    // A script can edit and label within one second, and their order could then not be told from the times.
    touch(issue, (issue.editedAt ?? 0) + 1);
    issue.labels.push(label);
    await report(gh, issue, actor, 'labeled', label);
  }
}

export async function removeLabel(gh: GitHub, issue: Issue, actor: Account, label: Label): Promise<void> {
  issue.labels = issue.labels.filter((other) => other !== label);
  await report(gh, issue, actor, 'unlabeled', label);
}

function report(gh: GitHub, issue: Issue, actor: Account, event: 'labeled' | 'unlabeled', label: Label): Promise<void> {
  const id = addEvent(gh, issue, { event, actor, label: { name: label.name, color: label.color } });
  recordChange(gh, issue, actor, event, { id, name: label.name });
  return emitChange(gh, issue, actor, { action: event, label: renderLabel(gh, issue.repo, label) });
}
