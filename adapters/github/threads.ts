import { z } from 'zod';
import { sameName } from '../../core/names.ts';
import { clipStart } from '../../core/wording/text.ts';
import type { RepoApi } from './client.ts';
import { REFUSED_STATUSES, unlessStatus } from './errors.ts';
import { pageOf } from './transport.ts';
import { actor, loginOf } from './trust.ts';

const MAX_HUNK = 600;

const inlineComments = z.array(
  z.object({
    id: z.number(),
    user: actor,
    body: z.string(),
    pull_request_review_id: z.number().nullable(),
    in_reply_to_id: z.number().nullish(),
    created_at: z.string(),
    path: z.string(),
    line: z.number().nullish(),
    original_line: z.number().nullish(),
    diff_hunk: z.string().transform((hunk) => clipStart(hunk, MAX_HUNK)),
    html_url: z.string(),
  }),
);

export type InlineComment = z.output<typeof inlineComments>[number];

export function readInlineComments(api: RepoApi, pull_number: number): Promise<InlineComment[]> {
  return api.list('/pulls/{pull_number}/comments', { pull_number }, inlineComments);
}

/** Replies once in the thread of an inline comment. False when that is gone, or GitHub refuses. */
export async function ensureReply(
  api: RepoApi,
  pull_number: number,
  { to, marker, body }: { to: number; marker: string; body: string },
): Promise<boolean> {
  const [all, login] = await Promise.all([readInlineComments(api, pull_number), api.login()]);
  if (all.some((each) => each.body.startsWith(marker) && sameName(loginOf(each.user), login))) return true;
  const comment = all.find(({ id }) => id === to);
  if (!comment) return false;
  // Only a thread's first comment takes replies.
  const reply = { pull_number, comment_id: comment.in_reply_to_id ?? comment.id, body };
  const path = '/pulls/{pull_number}/comments/{comment_id}/replies';
  return (await unlessStatus(REFUSED_STATUSES, api.write('POST', path, reply, z.unknown()))) !== undefined;
}

const THREADS = `query Threads($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved isOutdated comments(first: 1) { nodes { databaseId } } }
      }
    }
  }
}`;
const thread = z.object({
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ databaseId: z.number() })) }),
});
const threadPage = z
  .object({ repository: z.object({ pullRequest: z.object({ reviewThreads: pageOf(thread) }) }) })
  .transform(({ repository }) => repository.pullRequest.reviewThreads);

/** The first comment's id of each thread that is neither resolved nor about a line that has changed since. */
export async function readOpenThreads(api: RepoApi, number: number): Promise<Set<number>> {
  const open = new Set<number>();
  for (let after: string | null = null; ; ) {
    const { nodes, pageInfo }: z.output<typeof threadPage> = await api.query(THREADS, { number, after }, threadPage);
    for (const { isResolved, isOutdated, comments } of nodes)
      if (!isResolved && !isOutdated) for (const { databaseId } of comments.nodes) open.add(databaseId);
    if (!pageInfo.hasNextPage) return open;
    after = pageInfo.endCursor;
  }
}
