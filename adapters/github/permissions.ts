import { z } from 'zod';
import { basicAuthorization } from '../git/git.ts';
import type { DirectClient } from './direct-client.ts';
import { hasStatus, unlessStatus } from './errors.ts';
import type { Installation } from './installation.ts';
import { isRateLimit } from './quota.ts';

const PUSH_PROBE_MS = 30_000;

/** Workflows is left out: a workflow file runs with the repository's secrets once it is pushed, before any review. */
export const APP_PERMISSIONS = {
  metadata: 'read',
  contents: 'write',
  issues: 'write',
  pull_requests: 'write',
  checks: 'read',
  statuses: 'read',
  actions: 'write',
} as const;

/** Control runs with these, but cannot run a failed job again. */
const LEAST_PERMISSIONS = { ...APP_PERMISSIONS, actions: 'read' };

export type PermissionName = keyof typeof APP_PERMISSIONS;

export const APP_EVENTS = [
  ...['issues', 'issue_comment', 'issue_dependencies', 'check_run', 'check_suite', 'status', 'push'],
  ...['pull_request', 'pull_request_review', 'pull_request_review_comment', 'pull_request_review_thread'],
];

const repository = z.object({
  default_branch: z.string(),
  clone_url: z.url(),
  private: z.boolean(),
  archived: z.boolean(),
  has_issues: z.boolean(),
  // Older servers have neither setting.
  has_pull_requests: z.boolean().default(true),
  pull_request_creation_policy: z.string().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

/** `scopes` is known only for a classic token. */
export type RepositoryAccess = z.output<typeof repository> & { scopes: string[] | undefined };

export async function readAccess(github: DirectClient, repo: string): Promise<RepositoryAccess> {
  const { data, headers } = await github.request('GET', repo, '');
  return { ...repository.parse(data), scopes: headers['x-oauth-scopes']?.toString().split(/, */) };
}

/** Those that Control cannot run without. */
export function lackedByApp({ permissions }: Installation): PermissionName[] {
  const names = Object.keys(APP_PERMISSIONS) as PermissionName[];
  return names.filter((name) => permissions[name] !== 'write' && permissions[name] !== LEAST_PERMISSIONS[name]);
}

/** GitHub does not list a token's permissions, so each is tried with a call that changes nothing. */
export async function lackedByToken(
  github: DirectClient,
  repo: string,
  access: RepositoryAccess,
): Promise<PermissionName[]> {
  const { default_branch: ref, clone_url } = access;
  const reads = (path: string, params?: object): Promise<boolean> => mayRead(github, repo, path, params);
  const trials = {
    contents: mayPush(github, repo, clone_url),
    issues: reads('/issues'),
    pull_requests: reads('/pulls'),
    checks: mayReadChecks(github, repo, access),
    statuses: reads('/commits/{ref}/status', { ref }),
    actions: reads('/actions/runs'),
  };
  const passed = await Promise.all(Object.values(trials));
  return (Object.keys(trials) as PermissionName[]).filter((_, index) => !passed[index]);
}

export async function mayReadChecks(github: DirectClient, repo: string, access: RepositoryAccess): Promise<boolean> {
  const trial = mayRead(github, repo, '/commits/{ref}/check-runs', { ref: access.default_branch });
  // A repository with no commit gives these to a token that may ask.
  return (await unlessStatus([409, 422], trial)) ?? true;
}

async function mayRead(github: DirectClient, repo: string, path: string, params: object = {}): Promise<boolean> {
  try {
    await github.request('GET', repo, path, { ...params, per_page: 1 });
    return true;
  } catch (error) {
    if (hasStatus(error, 403, 404) && !isRateLimit(error)) return false;
    throw error;
  }
}

/** The first request of a push, which only lists the branches and is refused to those who may not push. */
async function mayPush(github: DirectClient, repo: string, cloneUrl: string): Promise<boolean> {
  const { token } = await github.auth.access(repo);
  const reply = await fetch(`${cloneUrl}/info/refs?service=git-receive-pack`, {
    headers: { authorization: basicAuthorization(token) },
    signal: AbortSignal.timeout(PUSH_PROBE_MS),
  });
  await reply.body?.cancel();
  if (reply.ok || [401, 403, 404].includes(reply.status)) return reply.ok;
  throw new Error(`${cloneUrl} answered ${reply.status}.`);
}
