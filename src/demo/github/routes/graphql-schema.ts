/** The part of GitHub's GraphQL schema that is served. Names and types are GitHub's. */
export const SCHEMA = /* GraphQL */ `
  scalar DateTime
  scalar GitObjectID

  type Query { repository(owner: String!, name: String!): Repository }

  type Repository {
    databaseId: Int
    nameWithOwner: String!
    issue(number: Int!): Issue
  }

  interface Actor { login: String! }
  type User implements Actor { login: String! }
  type Bot implements Actor { login: String! }

  type PageInfo { hasNextPage: Boolean!, hasPreviousPage: Boolean!, startCursor: String, endCursor: String }

  enum IssueState { OPEN, CLOSED }

  type Issue {
    number: Int!
    title: String!
    body: String!
    state: IssueState!
    author: Actor
    createdAt: DateTime!
    lastEditedAt: DateTime
    editor: Actor
    userContentEdits(first: Int, last: Int, after: String, before: String): UserContentEditConnection
    closedByPullRequestsReferences(
      first: Int, last: Int, after: String, before: String, includeClosedPrs: Boolean = false
    ): PullRequestConnection
  }

  type UserContentEdit { editedAt: DateTime!, editor: Actor }
  type UserContentEditConnection { totalCount: Int!, pageInfo: PageInfo!, nodes: [UserContentEdit] }

  enum PullRequestState { OPEN, CLOSED, MERGED }
  type Commit { oid: GitObjectID! }

  type PullRequest {
    number: Int!
    state: PullRequestState!
    merged: Boolean!
    baseRefName: String!
    headRefName: String!
    headRefOid: GitObjectID!
    mergeCommit: Commit
    repository: Repository!
  }
  type PullRequestConnection { totalCount: Int!, pageInfo: PageInfo!, nodes: [PullRequest] }
`;
