import type { Json } from '../render/account.ts';
import { renderIssue, renderLabel } from '../render/issue.ts';
import { renderRepository } from '../render/repository.ts';
import { emitChange } from './events.ts';
import { leaveQueue } from './merge-queue.ts';
import { allIssues, type GitHub, isPull, now, recordWrite, sameName } from './state.ts';
import type { Account, Issue, IssueEvent, Label, Repository, Seconds, Write } from './types.ts';

export interface IssueText {
  title?: string;
  body?: string | null;
}

/** Advances an Issue's clock, which never goes backwards, and returns the time of the change. */
export function touch(issue: Issue, notBefore: Seconds = 0): Seconds {
  issue.updatedAt = Math.max(now(), issue.updatedAt, notBefore);
  return issue.updatedAt;
}

export function addEvent(gh: GitHub, issue: Issue, event: Omit<IssueEvent, 'id' | 'at'>): number {
  const id = gh.nextId();
  issue.events.push({ ...event, id, at: touch(issue) });
  return id;
}

export function recordChange(
  gh: GitHub,
  issue: Issue,
  actor: Account,
  action: 'opened' | 'edited' | 'closed' | 'reopened' | 'labeled' | 'unlabeled',
  details: Pick<Write, 'id' | 'name' | 'text' | 'sha' | 'ref'> = {},
): void {
  const kind = `${issue.pull ? 'pull' : 'issue'}.${action}` as const;
  recordWrite(gh, issue.repo, actor, { kind, number: issue.number, ...details });
}

export function newIssue(gh: GitHub, repo: Repository, author: Account, title: string, body?: string | null): Issue {
  const at = now();
  return {
    ...{ id: gh.nextId(), repo, number: ++repo.lastNumber, author, title, body: body || null },
    ...{ state: 'open', stateReason: null, createdAt: at, updatedAt: at },
    ...{ bodyEdits: [], labels: [], comments: [], reactions: [], events: [], blockedBy: [] },
  };
}

export async function addIssue(gh: GitHub, issue: Issue): Promise<void> {
  issue.repo.issues.set(issue.number, issue);
  const head = issue.pull && { sha: issue.pull.headSha, ref: `refs/heads/${issue.pull.head}` };
  recordChange(gh, issue, issue.author, 'opened', { id: (issue.pull ?? issue).id, text: issue.body ?? '', ...head });
  await emitChange(gh, issue, issue.author, { action: 'opened' });
}

export async function editText(gh: GitHub, issue: Issue, editor: Account, { title, body }: IssueText): Promise<void> {
  const changes: Json = {};
  if (title !== undefined && title !== issue.title) {
    changes.title = { from: issue.title };
    addEvent(gh, issue, { event: 'renamed', actor: editor, rename: { from: issue.title, to: title } });
    issue.title = title;
  }
  if (body !== undefined && (body || null) !== issue.body) {
    changes.body = { from: issue.body ?? '' };
    issue.bodyEdits.push({ editor, at: touch(issue) });
    issue.body = body || null;
  }
  if (Object.keys(changes).length === 0) return;
  issue.editedAt = issue.updatedAt;
  recordChange(gh, issue, editor, 'edited', { text: issue.body ?? '' });
  await emitChange(gh, issue, editor, { action: 'edited', changes });
}

export async function closeIssue(
  gh: GitHub,
  issue: Issue,
  actor: Account,
  { reason, commit }: { reason?: string | null; commit?: string } = {},
): Promise<void> {
  if (issue.state === 'closed') return;
  const id = addEvent(gh, issue, { event: 'closed', actor, commit });
  issue.state = 'closed';
  issue.stateReason = issue.pull ? null : (reason ?? 'completed');
  issue.closed = { by: actor, at: issue.updatedAt };
  if (!issue.pull?.merge) recordChange(gh, issue, actor, 'closed', { id });
  if (isPull(issue)) await leaveQueue(gh, issue, actor, issue.pull.merge ? 'MERGE' : 'MANUAL');
  await emitChange(gh, issue, actor, { action: 'closed' });
}

export async function reopenIssue(gh: GitHub, issue: Issue, actor: Account): Promise<void> {
  if (issue.state === 'open') return;
  const id = addEvent(gh, issue, { event: 'reopened', actor });
  issue.state = 'open';
  issue.stateReason = issue.pull ? null : 'reopened';
  issue.closed = undefined;
  recordChange(gh, issue, actor, 'reopened', { id });
  await emitChange(gh, issue, actor, { action: 'reopened' });
}

export async function deleteIssue(gh: GitHub, issue: Issue): Promise<void> {
  removeIssue(gh, issue, 'deleted');
  recordWrite(gh, issue.repo, issue.repo.owner, { kind: 'issue.deleted', number: issue.number, id: issue.id });
  await emitChange(gh, issue, issue.repo.owner, { action: 'deleted' });
}

/** The Issue gets a new id and number, and keeps only the labels that the new repository also has. */
export async function transferIssue(gh: GitHub, issue: Issue, to: Repository, actor: Account): Promise<Issue> {
  const names = issue.labels.map((label) => label.name.toLowerCase());
  const labels = to.labels.filter((label) => names.includes(label.name.toLowerCase()));
  const arrived: Issue = { ...issue, id: gh.nextId(), repo: to, number: ++to.lastNumber, labels };
  touch(arrived);
  to.issues.set(arrived.number, arrived);
  removeIssue(gh, issue, arrived);
  recordWrite(gh, issue.repo, actor, { kind: 'issue.transferred', number: issue.number, id: arrived.id });
  const changes = { new_issue: renderIssue(gh, arrived), new_repository: renderRepository(gh, to) };
  await emitChange(gh, issue, actor, { action: 'transferred', changes });
  await emitChange(gh, arrived, actor, { action: 'opened' });
  return arrived;
}

function removeIssue(gh: GitHub, issue: Issue, successor: Issue | 'deleted'): void {
  issue.repo.issues.delete(issue.number);
  issue.repo.removedIssues.set(issue.number, successor);
  const successors = successor === 'deleted' ? [] : [successor];
  for (const other of allIssues(gh)) {
    other.blockedBy = other.blockedBy.flatMap((blocker) => (blocker === issue ? successors : [blocker]));
  }
}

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
    await reportLabel(gh, issue, actor, 'labeled', label);
  }
}

export async function removeLabel(gh: GitHub, issue: Issue, actor: Account, label: Label): Promise<void> {
  issue.labels = issue.labels.filter((other) => other !== label);
  await reportLabel(gh, issue, actor, 'unlabeled', label);
}

function reportLabel(
  gh: GitHub,
  issue: Issue,
  actor: Account,
  event: 'labeled' | 'unlabeled',
  label: Label,
): Promise<void> {
  const id = addEvent(gh, issue, { event, actor, label: { name: label.name, color: label.color } });
  recordChange(gh, issue, actor, event, { id, name: label.name });
  return emitChange(gh, issue, actor, { action: event, label: renderLabel(gh, issue.repo, label) });
}
