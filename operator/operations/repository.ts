import type { RepoApi } from '../../adapters/github/client.ts';
import { readRepository } from '../../adapters/github/repository.ts';
import { notServed, requireServed } from './find-issue.ts';
import type { Context } from './operation.ts';

export interface OpenRepository {
  api: RepoApi;
  repoId: number;
  /** Its current name. */
  repo: string;
}

/** Refuses a repository that the operator has not listed, before asking GitHub. */
export async function openRepository({ served, github }: Context, name: string): Promise<OpenRepository> {
  await requireServed({ served }, name);
  const api = github(name, {});
  const { id: repoId, name: repo } = await readRepository(api);
  const listed = await served.listedName(repoId, name);
  if (!listed) throw notServed(served, name);
  await served.remember(repoId, listed);
  return { api: api.at(repo), repoId, repo };
}
