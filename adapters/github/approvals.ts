import { z } from 'zod';
import { isAtOrAfter } from '../../core/github-time.ts';
import type { Delivery } from '../../core/issue/state.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import { type Review, readReviews } from './reviews.ts';
import type { Trust } from './trust.ts';

const MAX_MERGES = 20;

const commitSchema = z.object({
  parents: z.array(z.object({ sha: z.string() })),
  commit: z.object({ committer: z.object({ date: z.string().optional() }).nullable() }),
});

/**
 * The reviews, with each trusted approval on the commit that it was given to. GitHub can move an approval's `commit_id`
 * forward when the base is merged in, though nobody has read that merge or how its conflicts were resolved.
 */
export async function readReviewsAsGiven(
  api: RepoApi,
  pull: number,
  delivery: Delivery,
  trust: Trust,
): Promise<{ reviews: Review[]; approvedCommits: Record<string, string> }> {
  const all = await readReviews(api, pull);
  const approvedCommits: Record<string, string> = {};
  for (const { id, state, user, commit_id: shown, submitted_at: at } of all) {
    if (state !== 'APPROVED' || !shown || !at || !(await trust(user))) continue;
    approvedCommits[id] = delivery.approvedCommits?.[id] ?? (await beforeLaterMerges(api, shown, at, delivery));
  }
  const reviews = all.map((review) => ({ ...review, commit_id: approvedCommits[review.id] ?? review.commit_id }));
  return { reviews, approvedCommits };
}

/** Goes back over the merges that were made, or that Control pushed, after `time`. */
async function beforeLaterMerges(api: RepoApi, shown: string, time: string, { lastMerge }: Delivery): Promise<string> {
  let ref = shown;
  for (let merges = 0; merges < MAX_MERGES; merges++) {
    const found = await unlessStatus([404, 422], api.get('/commits/{ref}', { ref }, commitSchema));
    const [first, second] = found?.parents ?? [];
    const since = lastMerge?.sha === ref ? lastMerge.pushedAt : Date.parse(found?.commit.committer?.date ?? time);
    if (!first || !second || isAtOrAfter(time, since)) break;
    ref = first.sha;
  }
  return ref;
}
