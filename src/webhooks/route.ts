import { z } from 'zod';
import { type IssueRef, issueOfBranch, isTrigger, sameName } from '../core/names.ts';
import type { Labels } from '../core/settings.ts';
import { hasMarker } from '../core/wording/markers.ts';

const label = z.object({ name: z.string() });
const repository = z.object({ id: z.int().positive(), full_name: z.string() });

const issue = z.object({
  number: z.int().positive(),
  labels: z.array(label).default([]),
  pull_request: z.unknown().optional(),
  issue_dependencies_summary: z.object({ total_blocking: z.number() }).nullish(),
});

const payloadSchema = z.object({
  action: z.string().optional(),
  repository: repository.optional(),
  issue: issue.optional(),
  label: label.nullish(),
  comment: z.object({ body: z.string().nullish() }).optional(),
  pull_request: z
    .object({ head: z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullish() }) })
    .optional(),
  blocked_issue: issue.optional(),
  blocked_issue_repo: repository.optional(),
});
type Payload = z.output<typeof payloadSchema>;

const EVENTS = ['issues', 'issue_comment', 'issue_dependencies', 'pull_request'];

export interface Route {
  repo?: Omit<IssueRef, 'number'>;
  issue?: number | undefined;
  /** Other Issues may have been waiting for this one. */
  unblocks?: boolean;
}

/** Which Issue an event is about. Nothing else of the event is used: the workflow reads GitHub itself. */
export function route(event: string, body: unknown, labels: Labels): Route {
  if (!EVENTS.includes(event)) return {};
  const payload = payloadSchema.parse(body);
  const repo = payload.blocked_issue_repo ?? payload.repository;
  if (!repo) return {};
  const blocks = (payload.issue?.issue_dependencies_summary?.total_blocking ?? 0) > 0;
  return {
    repo: { repoId: repo.id, repo: repo.full_name },
    issue: event === 'pull_request' ? issueOfPull(payload) : labelledIssue(event, payload, labels),
    unblocks: blocks && event === 'issues' && ['closed', 'deleted'].includes(payload.action ?? ''),
  };
}

function issueOfPull({ pull_request: pull, repository }: Payload): number | undefined {
  return pull && pull.head.repo?.id === repository?.id ? issueOfBranch(pull.head.ref) : undefined;
}

function labelledIssue(event: string, payload: Payload, labels: Labels): number | undefined {
  const { action, label, comment, issue = payload.blocked_issue } = payload;
  if (!issue || issue.pull_request) return undefined;
  if (event === 'issue_comment' && (action !== 'created' || hasMarker(comment?.body ?? ''))) return undefined;
  if (label && sameName(label.name, labels.needs_you)) return undefined;
  return [...issue.labels, ...(label ? [label] : [])].some(({ name }) => isTrigger(name, labels))
    ? issue.number
    : undefined;
}
