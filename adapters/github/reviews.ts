import { z } from 'zod';
import type { Opinion } from '../../core/pull/facts.ts';
import type { RepoApi } from './client.ts';
import { actor, authorOf, loginOf, type Trust } from './trust.ts';

const reviews = z.array(
  z.object({
    id: z.number(),
    node_id: z.string(),
    user: actor,
    body: z.string().nullish(),
    state: z.string(),
    commit_id: z.string().nullable(),
    submitted_at: z.string().nullish(),
    html_url: z.string(),
  }),
);
export type Review = z.output<typeof reviews>[number];

export function readReviews(api: RepoApi, pull_number: number): Promise<Review[]> {
  return api.list('/pulls/{pull_number}/reviews', { pull_number }, reviews);
}

/** Each trusted reviewer's last approval or change request, unless that was dismissed. A comment changes neither. */
export async function opinionsIn(all: Review[], trust: Trust): Promise<Opinion[]> {
  const decisive = all.filter(({ state }) => ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state));
  const opinions: Opinion[] = [];
  const lastOfEach = new Map(decisive.map((review) => [loginOf(review.user), review]));
  for (const { user, state, commit_id: sha, submitted_at } of lastOfEach.values()) {
    if (state === 'DISMISSED' || !(await trust(user))) continue;
    opinions.push({ ...authorOf(user), approves: state === 'APPROVED', sha, at: submitted_at ?? '' });
  }
  return opinions;
}
