import { z } from 'zod';
import type { MergeMethod } from '../../core/pull/facts.ts';
import type { IsEnough, RepoApi } from './client.ts';

/** The merge settings are shown only to those who may push. */
const allowed = z.boolean().default(true);

export const repositorySchema = z
  .object({
    id: z.number(),
    full_name: z.string(),
    default_branch: z.string(),
    clone_url: z.url(),
    archived: z.boolean().default(false),
    allow_squash_merge: allowed,
    allow_merge_commit: allowed,
    allow_rebase_merge: allowed,
  })
  .transform(({ id, full_name, default_branch, clone_url, archived, ...allows }) => {
    const methods = {
      squash: allows.allow_squash_merge,
      merge: allows.allow_merge_commit,
      rebase: allows.allow_rebase_merge,
    };
    const mergeMethods = (Object.keys(methods) as MergeMethod[]).filter((method) => methods[method]);
    return { id, name: full_name, defaultBranch: default_branch, cloneUrl: clone_url, archived, mergeMethods };
  });

export type Repository = z.output<typeof repositorySchema>;

/** Follows a rename, so the name in the result is the current one. */
export function readRepository(api: RepoApi, isEnough?: IsEnough<Repository>): Promise<Repository> {
  return api.get('', {}, repositorySchema, isEnough);
}
