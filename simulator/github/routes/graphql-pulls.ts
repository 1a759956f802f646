import { type Caller, canSee, requireAccess, requireAppPermission } from '../http/caller.ts';
import { found, HttpError } from '../model/errors.ts';
import { enqueue, leaveQueue, queueOf } from '../model/merge-queue.ts';
import { mergeState, reviewDecision, type Thread, threadsOf } from '../model/mergeability.ts';
import { markThread } from '../model/reviews.ts';
import { queueMethod } from '../model/rules.ts';
import { type GitHub, pullsOf } from '../model/state.ts';
import type { Pull } from '../model/types.ts';
import type { Json } from '../render/account.ts';
import { actorNode, connection, type PageArguments } from './graphql-schema.ts';

function nodeId({ pull }: Pull): string {
  return `PR_${pull.id}`;
}

function threadNode({ id, root, comments }: Thread): Json {
  const nodes = comments.map(({ review, comment }) => ({
    ...{ id: `PRRC_${comment.id}`, databaseId: comment.id },
    ...{ body: comment.body, author: actorNode(review.author) },
  }));
  return {
    ...{ id, path: root.path, line: root.line },
    ...{ isResolved: root.resolvedBy !== undefined, isOutdated: root.line === null },
    comments: (slice: PageArguments) => connection(nodes, slice),
  };
}

function queueEntryNode(issue: Pull): Json | undefined {
  const { repo, pull } = issue;
  if (!pull.queueEntry) return undefined;
  const position = queueOf(repo, pull.base).indexOf(issue) + 1;
  return { id: `MQE_${pull.queueEntry.id}`, position, state: position === 1 ? 'AWAITING_CHECKS' : 'QUEUED' };
}

/** The fields of a pull request that tell whether it can merge. */
export function readinessFields(gh: GitHub, issue: Pull): Json {
  return {
    id: nodeId(issue),
    reviewDecision: reviewDecision(gh, issue),
    mergeStateStatus: async () => (await mergeState(gh, issue)).toUpperCase(),
    isMergeQueueEnabled: queueMethod(issue.repo, issue.pull.base) !== undefined,
    isInMergeQueue: issue.pull.queueEntry !== undefined,
    mergeQueueEntry: queueEntryNode(issue),
    reviewThreads: (slice: PageArguments) => connection(threadsOf(issue).map(threadNode), slice),
  };
}

function nodeWithId<T>(nodes: T[], id: string, idOf: (node: T) => string): T {
  const node = nodes.find((each) => idOf(each) === id);
  return found(node, `Could not resolve to a node with the global id of '${id}'.`);
}

interface Input<Fields> {
  input: Fields & { clientMutationId?: string };
}

export function pullMutations(gh: GitHub, caller: Caller): Json {
  const visiblePulls = (): Pull[] => gh.repositories.filter((repo) => canSee(gh, caller, repo)).flatMap(pullsOf);

  function mergeablePull(id: string): Pull {
    const issue = nodeWithId(visiblePulls(), id, nodeId);
    requireAppPermission(caller, ['contents'], 'write');
    requireAccess(caller, issue.repo, 'write');
    return issue;
  }

  function mark({ input }: Input<{ threadId: string }>, action: 'resolved' | 'unresolved'): Json {
    const threads = visiblePulls().flatMap((issue) => threadsOf(issue).map((thread) => ({ issue, thread })));
    const { issue, thread } = nodeWithId(threads, input.threadId, (each) => each.thread.id);
    requireAppPermission(caller, ['pull_requests'], 'write');
    if (caller.account !== issue.author) requireAccess(caller, issue.repo, 'write');
    markThread(gh, issue, caller.account, thread, action);
    return { ...input, thread: threadNode(thread) };
  }

  return {
    resolveReviewThread: (request: Input<{ threadId: string }>) => mark(request, 'resolved'),
    unresolveReviewThread: (request: Input<{ threadId: string }>) => mark(request, 'unresolved'),
    async enqueuePullRequest({ input }: Input<{ pullRequestId: string; expectedHeadOid?: string | null }>) {
      const issue = mergeablePull(input.pullRequestId);
      await enqueue(gh, issue, caller.account, input.expectedHeadOid ?? undefined);
      return { ...input, mergeQueueEntry: queueEntryNode(issue) };
    },
    async dequeuePullRequest({ input }: Input<{ id: string }>) {
      const issue = mergeablePull(input.id);
      const mergeQueueEntry = queueEntryNode(issue);
      if (!mergeQueueEntry) throw new HttpError(422, 'Pull request is not in the queue');
      await leaveQueue(gh, issue, caller.account, 'MANUAL');
      return { ...input, mergeQueueEntry };
    },
  };
}
