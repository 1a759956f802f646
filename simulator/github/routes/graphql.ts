import { buildSchema, graphql } from 'graphql';
import { z } from 'zod';
import { type Caller, canSee, requireAppPermission } from '../http/caller.ts';
import { type Route, route } from '../http/route.ts';
import { issuesClosedByPull } from '../model/closing-keywords.ts';
import { HttpError } from '../model/errors.ts';
import { findRepository, fullName, type GitHub, isPull, pullsOf } from '../model/state.ts';
import type { Issue, Pull, Repository } from '../model/types.ts';
import { type Json, timestamp } from '../render/account.ts';
import { pullMutations, readinessFields } from './graphql-pulls.ts';
import { refField } from './graphql-refs.ts';
import { actorNode, connection, failure, type PageArguments, SCHEMA } from './graphql-schema.ts';
import { reactionMutations } from './reactions.ts';

const ERROR_TYPES: Record<number, string> = { 403: 'FORBIDDEN', 404: 'NOT_FOUND', 422: 'UNPROCESSABLE' };

const request = z.strictObject({
  query: z.string(),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

/** Newest first. Once there is an edit, the original text is listed as the oldest. */
function editHistory({ bodyEdits, author, createdAt }: Issue): Json[] {
  // A second early, so that it never ties with a label that a script added straight away.
  const original = { editor: author, at: createdAt - 1 };
  const edits = bodyEdits.length > 0 ? [original, ...bodyEdits] : [];
  return edits.reverse().map(({ editor, at }) => ({ editor: actorNode(editor), editedAt: timestamp(at) }));
}

function textFields(issue: Issue): Json {
  const edits = editHistory(issue);
  return {
    ...{ number: issue.number, title: issue.title, body: issue.body ?? '' },
    author: actorNode(issue.author),
    ...{ lastEditedAt: edits[0]?.editedAt, editor: edits[0]?.editor },
    userContentEdits: (slice: PageArguments) => connection(edits, slice),
  };
}

function pullNode(gh: GitHub, caller: Caller, issue: Pull): Json {
  requireAppPermission(caller, ['pull_requests'], 'read');
  const { state, repo, pull } = issue;
  return {
    ...readinessFields(gh, issue),
    ...textFields(issue),
    state: pull.merge ? 'MERGED' : state.toUpperCase(),
    merged: pull.merge !== undefined,
    ...{ baseRefName: pull.base, headRefOid: pull.headSha },
    mergeCommit: pull.merge && { oid: pull.merge.sha },
    repository: repositoryNode(gh, caller, repo),
  };
}

function issueNode(gh: GitHub, caller: Caller, issue: Issue): Json {
  requireAppPermission(caller, ['issues'], 'read');
  return {
    ...textFields(issue),
    closedByPullRequestsReferences(options: PageArguments & { includeClosedPrs: boolean }) {
      const nodes = gh.repositories
        .flatMap(pullsOf)
        .filter((pull) => options.includeClosedPrs || pull.state === 'open')
        .filter((pull) => issuesClosedByPull(gh, pull).includes(issue))
        .map((pull) => pullNode(gh, caller, pull));
      return connection(nodes, options);
    },
  };
}

function repositoryNode(gh: GitHub, caller: Caller, repo: Repository): Json {
  return {
    databaseId: repo.id,
    nameWithOwner: fullName(repo),
    pullRequest({ number }: { number: number }) {
      const issue = repo.issues.get(number);
      if (issue && isPull(issue)) return pullNode(gh, caller, issue);
      throw failure('NOT_FOUND', `Could not resolve to a PullRequest with the number of ${number}.`);
    },
    issue({ number }: { number: number }) {
      const issue = repo.issues.get(number);
      if (issue && !issue.pull) return issueNode(gh, caller, issue);
      throw failure('NOT_FOUND', `Could not resolve to an Issue with the number of ${number}.`);
    },
  };
}

export function graphqlRoute(): Route {
  const schema = buildSchema(SCHEMA);
  return route('POST /graphql', { body: request }, async ({ gh, caller, body }) => {
    const rootValue = {
      ...pullMutations(gh, caller),
      ...reactionMutations(gh, caller),
      repository({ owner, name }: { owner: string; name: string }) {
        const repo = findRepository(gh, `${owner}/${name}`);
        if (repo && canSee(gh, caller, repo)) return { ...repositoryNode(gh, caller, repo), ...refField(repo, caller) };
        throw failure('NOT_FOUND', `Could not resolve to a Repository with the name '${owner}/${name}'.`);
      },
    };
    const { query: source, variables: variableValues, operationName } = body;
    const { data, errors } = await graphql({ schema, source, rootValue, variableValues, operationName });
    const flattened = errors?.map(({ extensions, message, path, locations, originalError }) => ({
      ...(originalError instanceof HttpError && { type: ERROR_TYPES[originalError.status] }),
      ...extensions,
      message,
      path,
      locations,
    }));
    return { json: { data, errors: flattened } };
  });
}
