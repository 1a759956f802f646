import { z } from 'zod';
import type { RepoApi } from './client.ts';

const repository = z
  .object({ id: z.number(), full_name: z.string(), default_branch: z.string(), clone_url: z.url() })
  .transform(({ id, full_name, default_branch, clone_url }) => {
    return { id, name: full_name, defaultBranch: default_branch, cloneUrl: clone_url };
  });

export type Repository = z.output<typeof repository>;

/** Follows a rename, so the name in the result is the current one. */
export function readRepository(api: RepoApi): Promise<Repository> {
  return api.get('', {}, repository);
}
