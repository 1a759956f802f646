import type { Remote } from '../adapters/git/mirror.ts';
import type { RepoApi } from '../adapters/github/client.ts';
import { type Repository, readRepository } from '../adapters/github/repository.ts';
import type { IssueRecord } from '../core/record/record.ts';
import type { Job } from './job.ts';
import type { Services } from './services.ts';

/** An Issue's repository on GitHub, under its current name. */
export interface Origin {
  api: RepoApi;
  repo: Repository;
  remote: Remote;
}

export async function openOrigin({ github }: Services, job: Job, record: IssueRecord): Promise<Origin> {
  const known = github(record.repo, job);
  const repo = await readRepository(known);
  if (repo.id !== record.repoId) throw new Error(`${record.repo} is another repository now.`);
  const api = known.at(repo.name);
  return { api, repo, remote: remoteOf(api, repo, job) };
}

export function remoteOf(api: RepoApi, { cloneUrl }: Repository, { signal, guard }: Job): Remote {
  return { url: cloneUrl, token: () => api.token(), signal, guard: (call) => guard({ ...call, repo: api.name }) };
}
