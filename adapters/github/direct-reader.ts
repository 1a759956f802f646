import type { z } from 'zod';
import type { RepoApi } from './client.ts';
import type { DirectClient } from './direct-client.ts';
import { createOctokit, ownerAndRepo, parseReply } from './transport.ts';

const PAGE_SIZE = 100;

export type RepoReader = Pick<RepoApi, 'get' | 'list' | 'query'>;

/** Lets a command that has no store use the readers that the worker uses. */
export function directReader(github: DirectClient, apiUrl: string, repo: string): RepoReader {
  const get: RepoReader['get'] = async (path, params, schema) =>
    parseReply(schema, (await github.request('GET', repo, path, params)).data, `GET ${path}`);
  return {
    get,
    async list<Item>(path: string, params: Record<string, unknown>, schema: z.ZodType<Item[]>) {
      const items: Item[] = [];
      for (let page = 1; items.length === (page - 1) * PAGE_SIZE; page++)
        items.push(...(await get(path, { ...params, per_page: PAGE_SIZE, page }, schema)));
      return items;
    },
    async query(query, variables, schema) {
      const headers = { authorization: `token ${(await github.auth.access(repo)).token}` };
      const data = await createOctokit(apiUrl).graphql(query, { ...variables, ...ownerAndRepo(repo), headers });
      return parseReply(schema, data, 'POST /graphql');
    },
  };
}
