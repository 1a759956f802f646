import { GraphQLError } from 'graphql';
import type { Account } from '../model/types.ts';
import type { Json } from '../render/account.ts';
/** The part of GitHub's GraphQL schema that is served. Names and types are GitHub's. */
export const SCHEMA = /* GraphQL */ `
  scalar DateTime
  scalar GitObjectID

  type Query { repository(owner: String!, name: String!): Repository }

  type Repository {
    databaseId: Int
    nameWithOwner: String!
    issue(number: Int!): Issue
    pullRequest(number: Int!): PullRequest
    ref(qualifiedName: String!): Ref
  }

  type Ref { refUpdateRule: RefUpdateRule }
  type RefUpdateRule {
    requiresSignatures: Boolean!
    requiresLinearHistory: Boolean!
    requiresConversationResolution: Boolean!
    viewerCanPush: Boolean!
  }

  interface Actor { login: String! }
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }

  type PageInfo { hasNextPage: Boolean!, endCursor: String }

  type Issue {
    number: Int!
    title: String!
    body: String!
    author: Actor
    lastEditedAt: DateTime
    editor: Actor
    userContentEdits(first: Int, after: String): UserContentEditConnection
    closedByPullRequestsReferences(first: Int, after: String, includeClosedPrs: Boolean = false): PullRequestConnection
  }

  type UserContentEdit { editedAt: DateTime!, editor: Actor }
  type UserContentEditConnection { totalCount: Int!, pageInfo: PageInfo!, nodes: [UserContentEdit] }

  enum PullRequestState { OPEN, CLOSED, MERGED }
  type Commit { oid: GitObjectID! }

  enum PullRequestReviewDecision { APPROVED, CHANGES_REQUESTED, REVIEW_REQUIRED }
  enum MergeStateStatus { BEHIND, BLOCKED, CLEAN, DIRTY, DRAFT, HAS_HOOKS, UNKNOWN, UNSTABLE }

  type PullRequest {
    id: ID!
    number: Int!
    title: String!
    body: String!
    author: Actor
    lastEditedAt: DateTime
    editor: Actor
    userContentEdits(first: Int, after: String): UserContentEditConnection
    state: PullRequestState!
    merged: Boolean!
    baseRefName: String!
    headRefOid: GitObjectID!
    mergeCommit: Commit
    repository: Repository!
    reviewDecision: PullRequestReviewDecision
    mergeStateStatus: MergeStateStatus!
    isInMergeQueue: Boolean!
    isMergeQueueEnabled: Boolean!
    mergeQueueEntry: MergeQueueEntry
    reviewThreads(first: Int, after: String): PullRequestReviewThreadConnection!
  }
  type PullRequestConnection { totalCount: Int!, pageInfo: PageInfo!, nodes: [PullRequest] }

  enum MergeQueueEntryState { AWAITING_CHECKS, LOCKED, MERGEABLE, QUEUED, UNMERGEABLE }
  type MergeQueueEntry { id: ID!, state: MergeQueueEntryState!, position: Int! }

  type PullRequestReviewThread {
    id: ID!
    path: String!
    line: Int
    isResolved: Boolean!
    isOutdated: Boolean!
    comments(first: Int, after: String): PullRequestReviewCommentConnection!
  }
  type PullRequestReviewThreadConnection { totalCount: Int!, pageInfo: PageInfo!, nodes: [PullRequestReviewThread] }

  type PullRequestReviewComment { id: ID!, databaseId: Int, body: String!, author: Actor }
  type PullRequestReviewCommentConnection { totalCount: Int!, pageInfo: PageInfo!, nodes: [PullRequestReviewComment] }

  enum ReactionContent { THUMBS_UP, THUMBS_DOWN, LAUGH, HOORAY, CONFUSED, HEART, ROCKET, EYES }
  input AddReactionInput { clientMutationId: String, subjectId: ID!, content: ReactionContent! }
  type AddReactionPayload { clientMutationId: String }

  type Mutation {
    addReaction(input: AddReactionInput!): AddReactionPayload
    enqueuePullRequest(input: EnqueuePullRequestInput!): EnqueuePullRequestPayload
    dequeuePullRequest(input: DequeuePullRequestInput!): DequeuePullRequestPayload
    resolveReviewThread(input: ResolveReviewThreadInput!): ResolveReviewThreadPayload
    unresolveReviewThread(input: UnresolveReviewThreadInput!): UnresolveReviewThreadPayload
  }

  input EnqueuePullRequestInput { clientMutationId: String, pullRequestId: ID!, expectedHeadOid: GitObjectID }
  input DequeuePullRequestInput { clientMutationId: String, id: ID! }
  input ResolveReviewThreadInput { clientMutationId: String, threadId: ID! }
  input UnresolveReviewThreadInput { clientMutationId: String, threadId: ID! }

  type EnqueuePullRequestPayload { clientMutationId: String, mergeQueueEntry: MergeQueueEntry }
  type DequeuePullRequestPayload { clientMutationId: String, mergeQueueEntry: MergeQueueEntry }
  type ResolveReviewThreadPayload { clientMutationId: String, thread: PullRequestReviewThread }
  type UnresolveReviewThreadPayload { clientMutationId: String, thread: PullRequestReviewThread }
`;

export interface PageArguments {
  first?: number | null;
  after?: string | null;
}

export function failure(type: string, message: string): GraphQLError {
  return new GraphQLError(message, { extensions: { type } });
}

export function connection(items: Json[], { first, after }: PageArguments): Json {
  if (first == null) throw failure('MISSING_PAGINATION_BOUNDARIES', 'You must provide a `first` or `last` value.');
  if (first > 100) throw failure('EXCESSIVE_PAGINATION', `Requesting ${first} records exceeds the limit of 100.`);
  const start = after ? Number(atob(after)) : 0;
  const end = Math.min(items.length, start + first);
  const pageInfo = { hasNextPage: end < items.length, endCursor: start < end ? btoa(String(end)) : null };
  return { totalCount: items.length, nodes: items.slice(start, end), pageInfo };
}

/** Unlike REST, GraphQL gives a bot's login without `[bot]`. */
export function actorNode({ login, type }: Account): Json {
  return { __typename: type, login: login.replace(/\[bot\]$/, '') };
}
