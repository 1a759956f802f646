import { GraphQLError } from 'graphql';
import type { Account } from '../model/types.ts';
import type { Json } from '../render/account.ts';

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
