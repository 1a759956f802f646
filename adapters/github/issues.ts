import { z } from 'zod';
import { sameName } from '../../core/names.ts';
import type { IsEnough, RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import { actor } from './trust.ts';

const labelName = z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]);

/** GitHub names an Issue's repository only as a URL. */
export const repoOfUrl = z.string().transform((url) => url.split('/').slice(-2).join('/'));

const issue = z.object({
  number: z.number(),
  state: z.string(),
  title: z.string(),
  html_url: z.string(),
  repository_url: repoOfUrl,
  labels: z.array(labelName),
  comments: z.number(),
  created_at: z.string(),
  updated_at: z.string(),
  pull_request: z.object({}).optional(),
  issue_dependencies_summary: z.object({ blocked_by: z.number(), total_blocked_by: z.number() }).nullish(),
});
const issues = z.array(issue);
export type Issue = z.output<typeof issue>;

const events = z.array(
  z.object({
    id: z.number(),
    event: z.string(),
    created_at: z.string(),
    actor: actor.default(null),
    label: z.object({ name: z.string() }).nullish(),
  }),
);
export type IssueEvent = z.output<typeof events>[number];

export function readIssue(api: RepoApi, issue_number: number, isEnough?: IsEnough<Issue>): Promise<Issue> {
  return api.get('/issues/{issue_number}', { issue_number }, issue, isEnough);
}

export async function readEvents(api: RepoApi, issue_number: number): Promise<IssueEvent[]> {
  return (await api.list('/issues/{issue_number}/events', { issue_number }, events)).sort((a, b) => a.id - b.id);
}

/** Issues and pull requests. Oldest first, so that a new Issue changes only the last page. */
export function listLabelled(api: RepoApi, label: string): Promise<Issue[]> {
  return api.list('/issues', { labels: label, state: 'open', sort: 'created', direction: 'asc' }, issues);
}

export async function ensureLabel(api: RepoApi, issue_number: number, name: string, present: boolean): Promise<void> {
  const path = '/issues/{issue_number}/labels';
  if (present) await api.write('POST', path, { issue_number, labels: [name] }, z.unknown());
  else await unlessStatus([404], api.write('DELETE', `${path}/{name}`, { issue_number, name }, z.unknown()));
}

/** GitHub answers for a transferred Issue from its new repository, without saying so. */
export function isStillAt(found: Issue, repo: string, number: number): boolean {
  return found.number === number && sameName(found.repository_url, repo);
}

export async function reopenIssue(api: RepoApi, issue_number: number): Promise<void> {
  await api.write('PATCH', '/issues/{issue_number}', { issue_number, state: 'open' }, z.unknown());
}

export async function closeIssue(api: RepoApi, issue_number: number): Promise<void> {
  const closing = { issue_number, state: 'closed', state_reason: 'completed' };
  await unlessStatus([403, 404, 410], api.write('PATCH', '/issues/{issue_number}', closing, z.unknown()));
}
