import type { Json } from '../render/account.ts';
import { renderIssue } from '../render/issue.ts';
import { renderRepository } from '../render/repository.ts';
import { announceChange } from './announce.ts';
import { allIssues, type Hub, isPull, now, recordWrite } from './hub.ts';
import { leaveQueue } from './merge-queue.ts';
import type { Account, Issue, IssueEvent, Repository, Seconds, Write } from './types.ts';

export interface Wording {
  title?: string;
  body?: string | null;
}

/** Advances an Issue's clock, which never goes backwards, and returns the time of the change. */
export function touch(issue: Issue, notBefore: Seconds = 0): Seconds {
  issue.updatedAt = Math.max(now(), issue.updatedAt, notBefore);
  return issue.updatedAt;
}

export function addEvent(hub: Hub, issue: Issue, event: Omit<IssueEvent, 'id' | 'at'>): number {
  const id = hub.nextId();
  issue.events.push({ ...event, id, at: touch(issue) });
  return id;
}

export function recordChange(
  hub: Hub,
  issue: Issue,
  actor: Account,
  action: 'opened' | 'edited' | 'closed' | 'reopened' | 'labeled' | 'unlabeled',
  details: Pick<Write, 'id' | 'name' | 'text' | 'sha' | 'ref'> = {},
): void {
  const kind = `${issue.pull ? 'pull' : 'issue'}.${action}` as const;
  recordWrite(hub, issue.repo, actor, { kind, number: issue.number, ...details });
}

export function newIssue(hub: Hub, repo: Repository, author: Account, title: string, body?: string | null): Issue {
  const at = now();
  return {
    ...{ id: hub.nextId(), repo, number: ++repo.lastNumber, author, title, body: body || null },
    ...{ state: 'open', stateReason: null, createdAt: at, updatedAt: at },
    ...{ bodyEdits: [], labels: [], comments: [], events: [], blockedBy: [] },
  };
}

export async function publishIssue(hub: Hub, issue: Issue): Promise<void> {
  issue.repo.issues.set(issue.number, issue);
  const head = issue.pull && { sha: issue.pull.headSha, ref: `refs/heads/${issue.pull.head}` };
  recordChange(hub, issue, issue.author, 'opened', { id: (issue.pull ?? issue).id, text: issue.body ?? '', ...head });
  await announceChange(hub, issue, issue.author, { action: 'opened' });
}

export async function reword(hub: Hub, issue: Issue, editor: Account, { title, body }: Wording): Promise<void> {
  const changes: Json = {};
  if (title !== undefined && title !== issue.title) {
    changes.title = { from: issue.title };
    addEvent(hub, issue, { event: 'renamed', actor: editor, rename: { from: issue.title, to: title } });
    issue.title = title;
  }
  if (body !== undefined && (body || null) !== issue.body) {
    changes.body = { from: issue.body ?? '' };
    issue.bodyEdits.push({ editor, at: touch(issue) });
    issue.body = body || null;
  }
  if (Object.keys(changes).length === 0) return;
  issue.rewordedAt = issue.updatedAt;
  recordChange(hub, issue, editor, 'edited', { text: issue.body ?? '' });
  await announceChange(hub, issue, editor, { action: 'edited', changes });
}

export async function closeIssue(
  hub: Hub,
  issue: Issue,
  actor: Account,
  { reason, commit }: { reason?: string | null; commit?: string } = {},
): Promise<void> {
  if (issue.state === 'closed') return;
  const id = addEvent(hub, issue, { event: 'closed', actor, commit });
  issue.state = 'closed';
  issue.stateReason = issue.pull ? null : (reason ?? 'completed');
  issue.closed = { by: actor, at: issue.updatedAt };
  if (!issue.pull?.merge) recordChange(hub, issue, actor, 'closed', { id });
  if (isPull(issue)) await leaveQueue(hub, issue, actor, issue.pull.merge ? 'MERGE' : 'MANUAL');
  await announceChange(hub, issue, actor, { action: 'closed' });
}

export async function reopenIssue(hub: Hub, issue: Issue, actor: Account): Promise<void> {
  if (issue.state === 'open') return;
  const id = addEvent(hub, issue, { event: 'reopened', actor });
  issue.state = 'open';
  issue.stateReason = issue.pull ? null : 'reopened';
  issue.closed = undefined;
  recordChange(hub, issue, actor, 'reopened', { id });
  await announceChange(hub, issue, actor, { action: 'reopened' });
}

export async function deleteIssue(hub: Hub, issue: Issue, actor: Account): Promise<void> {
  depart(hub, issue, 'deleted');
  recordWrite(hub, issue.repo, actor, { kind: 'issue.deleted', number: issue.number, id: issue.id });
  await announceChange(hub, issue, actor, { action: 'deleted' });
}

/** The Issue gets a new id and number, and keeps only the labels that its new home also has. */
export async function transferIssue(hub: Hub, issue: Issue, to: Repository, actor: Account): Promise<Issue> {
  const names = issue.labels.map((label) => label.name.toLowerCase());
  const labels = to.labels.filter((label) => names.includes(label.name.toLowerCase()));
  const arrived: Issue = { ...issue, id: hub.nextId(), repo: to, number: ++to.lastNumber, labels };
  touch(arrived);
  to.issues.set(arrived.number, arrived);
  depart(hub, issue, arrived);
  recordWrite(hub, issue.repo, actor, { kind: 'issue.transferred', number: issue.number, id: arrived.id });
  const changes = { new_issue: renderIssue(hub, arrived), new_repository: renderRepository(hub, to) };
  await announceChange(hub, issue, actor, { action: 'transferred', changes });
  await announceChange(hub, arrived, actor, { action: 'opened' });
  return arrived;
}

function depart(hub: Hub, issue: Issue, fate: Issue | 'deleted'): void {
  issue.repo.issues.delete(issue.number);
  issue.repo.departed.set(issue.number, fate);
  const successors = fate === 'deleted' ? [] : [fate];
  for (const other of allIssues(hub)) {
    other.blockedBy = other.blockedBy.flatMap((blocker) => (blocker === issue ? successors : [blocker]));
  }
}
