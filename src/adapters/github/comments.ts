import { z } from 'zod';
import { sameName } from '../../core/names.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './transport.ts';
import { actor, loginOf } from './trust.ts';

const comment = z.object({ id: z.number(), user: actor, created_at: z.string(), body: z.string().default('') });
const comments = z.array(comment);
export type IssueComment = z.output<typeof comment>;

export function readComments(api: RepoApi, issue_number: number): Promise<IssueComment[]> {
  return api.list('/issues/{issue_number}/comments', { issue_number }, comments);
}

export interface MarkedComment {
  issue: number;
  marker: string;
  body: string;
  knownId?: number | undefined;
}

/** Leaves the Issue with one comment of Control's that starts with the marker, and returns its id. */
export async function ensureComment(api: RepoApi, { issue, marker, body, knownId }: MarkedComment): Promise<number> {
  const edit = (comment_id: number): Promise<IssueComment> =>
    api.write('PATCH', '/issues/comments/{comment_id}', { comment_id, body }, comment);
  if (knownId && (await unlessStatus([404], edit(knownId)))) return knownId;

  const [existing] = await findOwn(api, issue, marker);
  if (existing) return existing.body === body ? existing.id : (await edit(existing.id)).id;

  const created = await api.write('POST', '/issues/{issue_number}/comments', { issue_number: issue, body }, comment);
  // GitHub has no idempotency key. Should an attempt that was given up for dead have posted too, the older stays.
  const [oldest = created] = await findOwn(api, issue, marker);
  if (oldest.id === created.id) return created.id;
  await unlessStatus(
    [404],
    api.write('DELETE', '/issues/comments/{comment_id}', { comment_id: created.id }, z.unknown()),
  );
  return (await edit(oldest.id)).id;
}

/** Anyone can copy a marker, so the author counts too. */
async function findOwn(api: RepoApi, issue: number, marker: string): Promise<IssueComment[]> {
  const [login, all] = await Promise.all([api.login(), readComments(api, issue)]);
  return all.filter(({ user, body }) => body.startsWith(marker) && sameName(loginOf(user), login));
}
