import { GraphQLError } from 'graphql';
import type { Account } from '../model/types.ts';
import type { Json } from '../render/account.ts';

export interface PageArguments {
  first?: number | null;
  last?: number | null;
  after?: string | null;
  before?: string | null;
}

export function failure(type: string, message: string): GraphQLError {
  return new GraphQLError(message, { extensions: { type } });
}

export function connection(items: Json[], { first, last, after, before }: PageArguments): Json {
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
export function actorNode({ login, type }: Account): Json {
  return { __typename: type, login: login.replace(/\[bot\]$/, '') };
}
