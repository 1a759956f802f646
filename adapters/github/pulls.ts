import { z } from 'zod';
import { sameName } from '../../core/names.ts';
import type { IsEnough, RepoApi } from './client.ts';
import { hasStatus, unlessStatus } from './errors.ts';
import { ownerAndRepo } from './transport.ts';
import { actor, loginOf, type Trust } from './trust.ts';

const baseRepo = z
  .object({ id: z.number(), full_name: z.string(), default_branch: z.string(), archived: z.boolean() })
  .partial()
  .transform(({ id, full_name: name, default_branch: defaultBranch, archived }) => ({
    id,
    name,
    defaultBranch,
    archived,
  }));

/** A listing leaves out what is optional here. */
const pull = z
  .object({
    number: z.number(),
    title: z.string(),
    html_url: z.string(),
    body: z.string().nullable(),
    state: z.enum(['open', 'closed']),
    draft: z.boolean().default(false),
    merged_at: z.string().nullable(),
    closed_at: z.string().nullable(),
    updated_at: z.string(),
    head: z.object({ sha: z.string(), ref: z.string(), repo: z.object({ id: z.number() }).nullish() }),
    base: z.object({ ref: z.string(), repo: baseRepo.optional() }),
    merge_commit_sha: z.string().nullable().default(null),
    mergeable: z.boolean().nullable().default(null),
    mergeable_state: z.string().default('unknown'),
    user: actor,
    merged_by: actor.default(null),
    comments: z.number().optional(),
  })
  .transform(({ number, title, head, draft, mergeable, comments, ...found }) => ({
    ...{ number, title, draft, mergeable, comments },
    url: found.html_url,
    author: found.user,
    body: found.body ?? '',
    state: found.merged_at ? ('merged' as const) : found.state,
    headSha: head.sha,
    branch: head.ref,
    headRepoId: head.repo?.id,
    base: found.base.ref,
    repo: found.base.repo,
    mergeState: found.mergeable_state,
    mergeSha: found.merged_at ? found.merge_commit_sha : null,
    mergedBy: loginOf(found.merged_by),
    closedAt: found.closed_at ?? undefined,
    updatedAt: found.updated_at,
  }));
const pulls = z.array(pull);
export type GitHubPull = z.output<typeof pull>;

export function isMerged({ state }: GitHubPull): boolean {
  return state === 'merged';
}

export function readPull(api: RepoApi, pull_number: number, isEnough?: IsEnough<GitHubPull>): Promise<GitHubPull> {
  return api.get('/pulls/{pull_number}', { pull_number }, pull, isEnough);
}

/** GitHub answers 404 where pull requests are turned off. */
async function listPulls(
  api: RepoApi,
  params: Record<string, string>,
  enough?: (pull: GitHubPull) => boolean,
): Promise<GitHubPull[]> {
  return (await unlessStatus([404], api.list('/pulls', params, pulls, enough))) ?? [];
}

/** The branch's open pull request, or the one that was opened for this commit and has ended since. */
export async function findPull(
  api: RepoApi,
  trust: Trust,
  branch: string,
  sha: string,
): Promise<GitHubPull | undefined> {
  const { owner } = ownerAndRepo(api.name);
  const found = await listPulls(api, { head: `${owner}:${branch}`, state: 'all' });
  // Anyone who can read may open one from the branch, and would then choose its base and its closing keywords.
  const ours: GitHubPull[] = [];
  for (const each of found.filter((candidate) => candidate.branch === branch)) {
    if (sameName(loginOf(each.author), await api.login()) || (await trust(each.author))) ours.push(each);
  }
  return ours.find(({ state }) => state === 'open') ?? ours.find(({ headSha }) => headSha === sha);
}

/** Most recently changed first, back to `since`; without it, one page. */
export function listChangedPulls(api: RepoApi, since: string | undefined): Promise<GitHubPull[]> {
  const params = { state: 'all', sort: 'updated', direction: 'desc' };
  return listPulls(api, params, ({ updatedAt }) => !since || updatedAt < since);
}

export interface PullDraft {
  branch: string;
  base: string;
  sha: string;
  title: string;
  body: string;
  /** No earlier attempt can have opened it. */
  isFirstTry: boolean;
}

export async function ensurePull(
  api: RepoApi,
  trust: Trust,
  { branch, base, sha, title, body, isFirstTry }: PullDraft,
): Promise<GitHubPull> {
  const existing = !isFirstTry && (await findPull(api, trust, branch, sha));
  if (existing) return existing;
  try {
    return await api.write('POST', '/pulls', { head: branch, base, title, body }, pull);
  } catch (error) {
    const raced = hasStatus(error, 422) && (await findPull(api, trust, branch, sha));
    if (raced) return raced;
    throw error;
  }
}

export async function ensureClosed(api: RepoApi, pull_number: number): Promise<void> {
  if ((await readPull(api, pull_number)).state !== 'open') return;
  await api.write('PATCH', '/pulls/{pull_number}', { pull_number, state: 'closed' }, pull);
}

export async function editPull(
  api: RepoApi,
  pull_number: number,
  text: { title?: string | undefined; body?: string },
): Promise<void> {
  await api.write('PATCH', '/pulls/{pull_number}', { pull_number, ...text }, pull);
}
