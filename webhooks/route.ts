import { z } from 'zod';
import { mayBeCommand } from '../core/commands.ts';
import { type IssueRef, issueOfBranch, isTrigger, sameName } from '../core/names.ts';
import type { Labels } from '../core/settings.ts';
import { hasMarker, isEcho } from '../core/wording/markers.ts';

const label = z.object({ name: z.string() });
const repository = z.object({ id: z.int().positive(), full_name: z.string() });

const checked = z.object({ head_sha: z.string() });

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
    .object({
      number: z.int().positive(),
      labels: z.array(label).default([]),
      body: z.string().nullish(),
      head: z.object({ ref: z.string(), repo: z.object({ id: z.number() }).nullish() }),
    })
    .optional(),
  check_run: checked.optional(),
  check_suite: checked.optional(),
  sha: z.string().optional(),
  ref: z.string().optional(),
  blocked_issue: issue.optional(),
  blocked_issue_repo: repository.optional(),
});
type Payload = z.output<typeof payloadSchema>;

export interface Subject {
  commit?: string | undefined;
  branch?: string | undefined;
  pull?: number | undefined;
}

export interface WakeUp {
  /** The event and its action, for the histories of the workflows that it wakes. */
  cause: string;
  repo?: Omit<IssueRef, 'number'>;
  issue?: number | undefined;
  /** What the Issues that it concerns are waiting on. `issue` then counts only if none is. */
  subject?: Subject;
  /** Other Issues may have been waiting for this one. */
  unblocks?: boolean;
  /** The App has gained or lost repositories. The event need not say which. */
  changesAccess?: boolean;
}

type Router = (payload: Payload, labels: Labels) => Omit<WakeUp, 'cause'>;

/** Control's own pull request belongs to its Issue, and any other is its own Issue while it has the trigger label. */
const aboutPull: Router = (payload, labels) => {
  const isTriggered = payload.label && isTrigger(payload.label.name, labels);
  const labelled = labelledIssue({ ...payload, issue: payload.pull_request }, labels);
  return { issue: isTriggered ? labelled : (issueOfPull(payload) ?? labelled) };
};

const ROUTERS: Record<string, Router> = {
  issues: (payload, labels) => {
    const blocks = (payload.issue?.issue_dependencies_summary?.total_blocking ?? 0) > 0;
    return {
      issue: labelledIssue(payload, labels),
      unblocks: blocks && ['closed', 'deleted'].includes(payload.action ?? ''),
    };
  },
  issue_comment: (payload, labels) => {
    const { action, issue, comment } = payload;
    if (action !== 'created' || hasMarker(comment?.body ?? '')) return {};
    // A command is answered even where Control is not at work.
    const number = mayBeCommand(comment?.body ?? '') ? issue?.number : labelledIssue(payload, labels);
    return { issue: number, ...(issue?.pull_request ? { subject: { pull: issue.number } } : {}) };
  },
  issue_dependencies: (payload, labels) => ({ issue: labelledIssue(payload, labels) }),
  pull_request: (payload, labels) => (isOwnOpening(payload) ? {} : aboutPull(payload, labels)),
  pull_request_review: aboutPull,
  pull_request_review_comment: aboutPull,
  pull_request_review_thread: aboutPull,
  check_run: ({ check_run }) => ({ subject: { commit: check_run?.head_sha } }),
  check_suite: ({ check_suite }) => ({ subject: { commit: check_suite?.head_sha } }),
  status: ({ sha }) => ({ subject: { commit: sha } }),
  push: ({ ref }) => ({ subject: { branch: /^refs\/heads\/(.+)/.exec(ref ?? '')?.[1] } }),
};

/** Which Issues an event is about. Nothing in it is acted on: the workflow reads GitHub itself. */
export function route(event: string, body: unknown, labels: Labels): WakeUp {
  const cause = `webhook ${event}`;
  if (event === 'installation' || event === 'installation_repositories') return { cause, changesAccess: true };
  const router = Object.hasOwn(ROUTERS, event) && ROUTERS[event];
  if (!router) return { cause };
  const payload = payloadSchema.parse(body);
  const repo = payload.blocked_issue_repo ?? payload.repository;
  return {
    cause: payload.action ? `${cause}.${payload.action}` : cause,
    ...(repo && { repo: { repoId: repo.id, repo: repo.full_name }, ...router(payload, labels) }),
  };
}

/** The step that opened it reads it back, and its end brings an assessment. */
function isOwnOpening(payload: Payload): boolean {
  return payload.action === 'opened' && issueOfPull(payload) !== undefined && isEcho(payload.pull_request?.body ?? '');
}

function issueOfPull({ pull_request: pull, repository }: Payload): number | undefined {
  return pull && pull.head.repo?.id === repository?.id ? issueOfBranch(pull.head.ref) : undefined;
}

function labelledIssue(payload: Payload, labels: Labels): number | undefined {
  const { label, issue = payload.blocked_issue } = payload;
  if (!issue) return undefined;
  if (label && sameName(label.name, labels.needs_you)) return undefined;
  const hasTrigger = [...issue.labels, label].some((each) => each && isTrigger(each.name, labels));
  return hasTrigger ? issue.number : undefined;
}
