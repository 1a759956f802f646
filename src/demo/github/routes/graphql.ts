import { buildSchema, GraphQLError, graphql } from 'graphql';
import { z } from 'zod';
import { canSee } from '../http/caller.ts';
import { type Route, route } from '../http/route.ts';
import { issuesClosedByPull } from '../model/closing-keywords.ts';
import { findRepository, fullName, type Hub, pullsOf } from '../model/hub.ts';
import type { Account, Issue, Pull, Repository } from '../model/types.ts';
import { type Json, timestamp } from '../render/account.ts';
import { SCHEMA } from './graphql-schema.ts';

interface Slice {
  first?: number | null;
  last?: number | null;
  after?: string | null;
  before?: string | null;
}

const request = z.strictObject({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

function failure(type: string, message: string): GraphQLError {
  return new GraphQLError(message, { extensions: { type } });
}

function connection(items: Json[], { first, last, after, before }: Slice): Json {
  const size = first ?? last;
  if (size == null) throw failure('MISSING_PAGINATION_BOUNDARIES', 'You must provide a `first` or `last` value.');
  if (size > 100) throw failure('EXCESSIVE_PAGINATION', `Requesting ${size} records exceeds the limit of 100.`);
  let start = after ? Number(atob(after)) + 1 : 0;
  let end = before ? Number(atob(before)) : items.length;
  if (first == null) start = Math.max(start, end - size);
  else end = Math.min(end, start + size);
  const cursor = (index: number): string | null => (start < end ? btoa(String(index)) : null);
  return {
    totalCount: items.length,
    nodes: items.slice(start, end),
    pageInfo: {
      ...{ hasPreviousPage: start > 0, hasNextPage: end < items.length },
      ...{ startCursor: cursor(start), endCursor: cursor(end - 1) },
    },
  };
}

/** Unlike REST, GraphQL gives a bot's login without `[bot]`. */
function actorNode({ login, type }: Account): Json {
  return { __typename: type, login: login.replace(/\[bot\]$/, '') };
}

/** Newest first. Once there is an edit, the original text is listed as the oldest. */
function editHistory({ bodyEdits, author, createdAt }: Issue): Json[] {
  // A second early, so that it never ties with a label that a script added straight away.
  const original = { editor: author, at: createdAt - 1 };
  const edits = bodyEdits.length > 0 ? [original, ...bodyEdits] : [];
  return edits.reverse().map(({ editor, at }) => ({ editor: actorNode(editor), editedAt: timestamp(at) }));
}

function pullNode(hub: Hub, { number, state, repo, pull }: Pull): Json {
  return {
    number,
    state: pull.merge ? 'MERGED' : state.toUpperCase(),
    merged: pull.merge !== undefined,
    ...{ baseRefName: pull.base, headRefName: pull.head, headRefOid: pull.headSha },
    mergeCommit: pull.merge && { oid: pull.merge.sha },
    repository: repositoryNode(hub, repo),
  };
}

function issueNode(hub: Hub, issue: Issue): Json {
  const edits = editHistory(issue);
  return {
    ...{ number: issue.number, title: issue.title, body: issue.body ?? '', state: issue.state.toUpperCase() },
    ...{ author: actorNode(issue.author), createdAt: timestamp(issue.createdAt) },
    ...{ lastEditedAt: edits[0]?.editedAt, editor: edits[0]?.editor },
    userContentEdits: (slice: Slice) => connection(edits, slice),
    closedByPullRequestsReferences(options: Slice & { includeClosedPrs: boolean }) {
      const nodes = hub.repositories
        .flatMap(pullsOf)
        .filter((pull) => options.includeClosedPrs || pull.state === 'open')
        .filter((pull) => issuesClosedByPull(hub, pull).includes(issue))
        .map((pull) => pullNode(hub, pull));
      return connection(nodes, options);
    },
  };
}

function repositoryNode(hub: Hub, repo: Repository): Json {
  return {
    databaseId: repo.id,
    nameWithOwner: fullName(repo),
    issue({ number }: { number: number }) {
      const issue = repo.issues.get(number);
      if (issue && !issue.pull) return issueNode(hub, issue);
      throw failure('NOT_FOUND', `Could not resolve to an Issue with the number of ${number}.`);
    },
  };
}

export function graphqlRoute(): Route {
  const schema = buildSchema(SCHEMA);
  return route('POST /graphql', { body: request }, async ({ hub, caller, body }) => {
    const rootValue = {
      repository({ owner, name }: { owner: string; name: string }) {
        const repo = findRepository(hub, `${owner}/${name}`);
        if (repo && canSee(caller, repo)) return repositoryNode(hub, repo);
        throw failure('NOT_FOUND', `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      },
    };
    const { query: source, variables: variableValues, operationName } = body;
    const { data, errors } = await graphql({ schema, source, rootValue, variableValues, operationName });
    const flattened = errors?.map(({ extensions, message, path, locations }) => ({
      ...extensions,
      message,
      path,
      locations,
    }));
    return { json: { data, errors: flattened } };
  });
}
