import { z } from 'zod';
import type { PullState } from '../../core/snapshot.ts';
import type { RepoApi } from './client.ts';
import { hasStatus } from './transport.ts';

const pull = z
  .object({
    number: z.number(),
    html_url: z.string(),
    state: z.enum(['open', 'closed']),
    merged_at: z.string().nullable(),
    closed_at: z.string().nullable(),
    updated_at: z.string(),
    head: z.object({ sha: z.string(), ref: z.string() }),
  })
  .transform((found): GitHubPull => {
    const { number, html_url: url, head, updated_at: updatedAt } = found;
    const state = found.merged_at ? 'merged' : found.state;
    return {
      number,
      url,
      state,
      headSha: head.sha,
      branch: head.ref,
      closedAt: found.closed_at ?? undefined,
      updatedAt,
    };
  });
const pulls = z.array(pull);

export interface GitHubPull extends PullState {
  branch: string;
  updatedAt: string;
}

export function readPull(api: RepoApi, pull_number: number): Promise<GitHubPull> {
  return api.get('/pulls/{pull_number}', { pull_number }, pull);
}

/** The branch's open pull request, or the one that was opened for this commit and has ended since. */
export async function findPull(api: RepoApi, branch: string, sha: string): Promise<GitHubPull | undefined> {
  const [owner] = api.name.split('/');
  const found = await api.list('/pulls', { head: `${owner}:${branch}`, state: 'all' }, pulls);
  const ours = found.filter((candidate) => candidate.branch === branch);
  return ours.find(({ state }) => state === 'open') ?? ours.find(({ headSha }) => headSha === sha);
}

/** Most recently changed first, back to `since`; without it, one page. */
export function listChangedPulls(api: RepoApi, since: string | undefined): Promise<GitHubPull[]> {
  const params = { state: 'all', sort: 'updated', direction: 'desc' };
  return api.list('/pulls', params, pulls, ({ updatedAt }) => !since || updatedAt < since);
}

export interface PullDraft {
  branch: string;
  base: string;
  sha: string;
  title: string;
  body: string;
}

export async function ensurePull(api: RepoApi, { branch, base, sha, title, body }: PullDraft): Promise<GitHubPull> {
  const existing = await findPull(api, branch, sha);
  if (existing) return existing;
  try {
    return await api.write('POST', '/pulls', { head: branch, base, title, body }, pull);
  } catch (error) {
    const raced = hasStatus(error, 422) && (await findPull(api, branch, sha));
    if (raced) return raced;
    throw error;
  }
}

export async function describePull(api: RepoApi, pull_number: number, body: string): Promise<void> {
  await api.write('PATCH', '/pulls/{pull_number}', { pull_number, body }, pull);
}
