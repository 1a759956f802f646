import { z } from 'zod';
import { basicAuthorization } from '../git/git.ts';
import type { DirectClient } from './direct-client.ts';
import { hasStatus } from './errors.ts';
import type { Installation } from './installation.ts';

const PUSH_PROBE_MS = 30_000;

/** The least that Control works with. Running a failed job again would need `actions: write` as well. */
export const APP_PERMISSIONS = {
  metadata: 'read',
  contents: 'write',
  issues: 'write',
  pull_requests: 'write',
  checks: 'read',
  statuses: 'read',
  actions: 'read',
} as const;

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
  permissions: z.object({ push: z.boolean() }).optional(),
});

/** `scopes` is known only for a classic token. */
export type RepositoryAccess = z.output<typeof repository> & { scopes: string[] | undefined };

export async function readAccess(github: DirectClient, repo: string): Promise<RepositoryAccess> {
  const { data, headers } = await github.request('GET', repo, '');
  return { ...repository.parse(data), scopes: headers['x-oauth-scopes']?.toString().split(/, */) };
}

export function lackedByApp({ permissions }: Installation): PermissionName[] {
  const names = Object.keys(APP_PERMISSIONS) as PermissionName[];
  return names.filter((name) => permissions[name] !== 'write' && permissions[name] !== APP_PERMISSIONS[name]);
}

/** GitHub does not list a token's permissions, so each is tried with a call that changes nothing. */
export async function lackedByToken(
  github: DirectClient,
  repo: string,
  { default_branch: ref, clone_url }: RepositoryAccess,
): Promise<PermissionName[]> {
  const reads = (path: string, params: object = {}): Promise<boolean> =>
    github.request('GET', repo, path, { ...params, per_page: 1 }).then(
      () => true,
      (error: unknown) => {
        if (hasStatus(error, 403, 404) && !/rate limit/i.test(error.message)) return false;
        throw error;
      },
    );
  const trials = {
    contents: mayPush(github, repo, clone_url),
    issues: reads('/issues'),
    pull_requests: reads('/pulls'),
    checks: reads('/commits/{ref}/check-runs', { ref }),
    statuses: reads('/commits/{ref}/status', { ref }),
    actions: reads('/actions/runs'),
  };
  const passed = await Promise.all(Object.values(trials));
  return (Object.keys(trials) as PermissionName[]).filter((_, index) => !passed[index]);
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
