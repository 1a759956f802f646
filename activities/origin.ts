import type { Mirror, Remote } from '../adapters/git/mirror.ts';
import type { RepoApi } from '../adapters/github/client.ts';
import { type Repository, readRepository } from '../adapters/github/repository.ts';
import type { IssueRecord } from '../core/issue/record.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

/** An Issue's repository on GitHub, under its current name. */
export interface Origin {
  api: RepoApi;
  repo: Repository;
  remote: Remote;
}

export async function openOrigin({ github }: Ports<'github'>, job: Job, record: IssueRecord): Promise<Origin> {
  const known = github(record.repo, job);
  const repo = await readRepository(known);
  if (repo.id !== record.repoId) throw new Error(`${record.repo} is another repository now.`);
  const api = known.at(repo.name);
  return { api, repo, remote: remoteOf(api, repo, job) };
}

export function remoteOf(api: RepoApi, { cloneUrl }: Repository, { signal, guard }: Job): Remote {
  return { url: cloneUrl, token: () => api.token(), signal, guard: (call) => guard({ ...call, repo: api.name }) };
}

export type MirrorPorts = Ports<'mirrors' | 'host'>;

/** Runs `work` with the repository's mirror and a temporary folder. */
export function withMirror<Result>(
  { mirrors, host }: MirrorPorts,
  { repoId }: { repoId: number },
  work: (mirror: Mirror, scratch: string) => Promise<Result>,
): Promise<Result> {
  return mirrors.using(repoId, (mirror) => host.withScratch((scratch) => work(mirror, scratch)));
}
