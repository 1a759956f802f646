import { z } from 'zod';
import type { MergeGate, MergeMethod } from '../../core/pull/facts.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import { pageOf } from './transport.ts';

const GATE = `query MergeGate($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      id
      state
      headRefOid
      reviewDecision
      isInMergeQueue
      isMergeQueueEnabled
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { isResolved }
      }
    }
  }
}`;

const gatePull = z.object({
  id: z.string(),
  state: z.string(),
  headRefOid: z.string(),
  reviewDecision: z.string().nullable(),
  isInMergeQueue: z.boolean(),
  isMergeQueueEnabled: z.boolean(),
  reviewThreads: pageOf(z.object({ isResolved: z.boolean() })),
});
const gateReply = z.object({ repository: z.object({ pullRequest: gatePull }) });

const ENQUEUE = `mutation Enqueue($id: ID!, $sha: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { clientMutationId }
}`;
const DEQUEUE = `mutation Dequeue($id: ID!) {
  dequeuePullRequest(input: { id: $id }) { clientMutationId }
}`;

/** Undefined once the pull request is no longer open. */
export async function readGate(
  api: RepoApi,
  number: number,
  asOf?: number,
): Promise<(MergeGate & { id: string }) | undefined> {
  let openThreads = 0;
  for (let after: string | null = null; ; ) {
    const pull: z.output<typeof gatePull> = (await api.query(GATE, { number, after }, gateReply)).repository
      .pullRequest;
    const { id, state, headRefOid: headSha, reviewDecision, reviewThreads: threads } = pull;
    if (state !== 'OPEN') return undefined;
    openThreads += threads.nodes.filter(({ isResolved }) => !isResolved).length;
    after = threads.pageInfo.endCursor;
    const queue = { hasQueue: pull.isMergeQueueEnabled, queued: pull.isInMergeQueue };
    if (!threads.pageInfo.hasNextPage) return { id, headSha, reviewDecision, openThreads, ...queue, asOf };
  }
}

/** Returns whether GitHub merged: only if the head is still `sha`. If the reply is lost, the next reading tells. */
export async function mergeHead(
  api: RepoApi,
  pull_number: number,
  sha: string,
  merge_method: MergeMethod,
): Promise<boolean> {
  const params = { pull_number, sha, merge_method };
  return (await unlessStatus([409], api.write('PUT', '/pulls/{pull_number}/merge', params, z.unknown()))) !== undefined;
}

export async function ensureQueued(api: RepoApi, number: number, sha: string): Promise<void> {
  const gate = await readGate(api, number);
  if (gate && !gate.queued) await api.mutate(ENQUEUE, { id: gate.id, sha });
}

export async function ensureDequeued(api: RepoApi, number: number): Promise<void> {
  const gate = await readGate(api, number);
  if (gate?.queued) await api.mutate(DEQUEUE, { id: gate.id });
}
