import { matcher } from '../adapters/git/changes.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import type { Remote } from '../adapters/git/remote.ts';
import { Staging } from '../adapters/git/staging.ts';
import type { RepoApi } from '../adapters/github/client.ts';
import { type Repository, readRepository } from '../adapters/github/repository.ts';
import { LfsObjects } from '../adapters/store/lfs-objects.ts';
import type { Upstream } from '../adapters/workspaces/contents.ts';
import { submoduleAccess } from '../adapters/workspaces/submodule-access.ts';
import type { Policy } from '../config/policy.ts';
import { baseOf, type IssueRecord } from '../core/issue/record.ts';
import { type Blocker, MAX_BLOCKER_OUTPUT } from '../core/issue/state.ts';
import { clip } from '../core/wording/text.ts';
import type { Job } from './job.ts';
import { listedNameOf, type Ports } from './ports.ts';

/** An Issue's repository on GitHub, under its current name. */
export interface Origin {
  api: RepoApi;
  repo: Repository;
  remote: Remote;
}

/** With `recent`, a step on an existing pull request does not ask again what its assessment has just been told. */
export async function openOrigin(
  { github }: Ports<'github'>,
  job: Job,
  record: IssueRecord,
  age: 'fresh' | 'recent' = 'fresh',
): Promise<Origin> {
  const known = github(record.repo, job);
  const repo = await readRepository(
    known,
    ({ id }) => age === 'recent' && id === record.repoId && record.work.delivery.pull !== undefined,
  );
  if (repo.id !== record.repoId) throw new Error(`${record.repo} is another repository now.`);
  const api = known.at(repo.name);
  return { api, repo, remote: remoteOf(api, repo, job) };
}

export function remoteOf(api: RepoApi, { cloneUrl }: Repository, { signal, guard }: Job): Remote {
  return { url: cloneUrl, token: () => api.token(), signal, guard: (call) => guard({ ...call, repo: api.name }) };
}

/** What a step needs to run git on an Issue's commits, out of every agent's reach. */
export interface GitContext<Given = Ports<'store'>> {
  ports: Given;
  record: IssueRecord;
  mirror: Mirror;
  remote: Remote;
  /** Holds the commits that the mirror does not. */
  staging: Staging;
  scratch: string;
}

export type MirrorPorts = Ports<'mirrors' | 'host'>;

/** Runs `work` with the repository's mirror and a temporary folder. */
export function withMirror<Result>(
  { mirrors, host }: MirrorPorts,
  { repoId }: IssueRecord,
  work: (mirror: Mirror, scratch: string) => Promise<Result>,
): Promise<Result> {
  return mirrors.using(repoId, (mirror) => host.withScratch((scratch) => work(mirror, scratch)));
}

export function withGit<Given extends MirrorPorts, Result>(
  ports: Given,
  record: IssueRecord,
  remote: Remote,
  work: (ctx: GitContext<Given>) => Promise<Result>,
): Promise<Result> {
  return withMirror(ports, record, async (mirror, scratch) =>
    work({ ports, record, mirror, remote, scratch, staging: await Staging.create(scratch, mirror, remote.signal) }),
  );
}

export type BasePorts = Ports<'config' | 'github' | 'served' | 'store' | 'redactor'>;

export interface Base {
  remote: Remote;
  head: string;
  policy: Policy;
  upstream: Upstream;
  /** `head` and the upstream's mirror have only a part of the repository, and nothing else may get into them. */
  isPartial?: boolean;
}

/** The newest commit of the base branch, and the policy in it. */
export async function fetchBase(
  ports: BasePorts,
  job: Job,
  record: IssueRecord,
  mirror: Mirror,
): Promise<Base | { blocker: Blocker }> {
  const { api, repo, remote } = await openOrigin(ports, job, record, 'recent');
  const branch = baseOf(record.work, repo.defaultBranch);
  const head = await mirror.fetchBranch(remote, branch);
  if (!head) return { blocker: { kind: 'unsupported', reason: `The base branch, ${branch}, has no commit.` } };
  const policy = await mirror.readPolicy(head);
  if (!('value' in policy)) {
    const output = clip(ports.redactor.scrub(policy.problems.join('\n')), MAX_BLOCKER_OUTPUT);
    return { blocker: { kind: 'policy', reason: `The repository's policy on ${branch} has a mistake.`, output } };
  }
  const isAllowed = matcher(record.work.allowedPaths.map(({ path }) => path));
  const upstream = {
    ...{ id: repo.id, name: await listedNameOf(ports, record), baseBranch: branch, mirror, remote },
    submodules: submoduleAccess(ports.config, (name) => api.at(name).token(), isAllowed('.gitmodules')),
    lfs: new LfsObjects(ports.store, record),
  };
  const { roles, teams } = policy.value;
  const presets = { roles: { ...ports.config.roles, ...roles }, teams: { ...ports.config.teams, ...teams } };
  return { remote, head, policy: { ...policy.value, ...presets }, upstream };
}

export type OnBase<Given> = GitContext<Given> & { base: Base };

/** Runs `work` on the newest commit of the base branch. Returns a blocker instead when that has no valid policy. */
export function withBase<Given extends BasePorts & MirrorPorts, Result>(
  ports: Given,
  job: Job,
  record: IssueRecord,
  work: (ctx: OnBase<Given>) => Promise<Result>,
): Promise<Result | { blocker: Blocker }> {
  return withMirror(ports, record, async (mirror, scratch) => {
    const base = await fetchBase(ports, job, record, mirror);
    if ('blocker' in base) return base;
    const staging = await Staging.create(scratch, mirror, job.signal);
    return work({ ports, record, mirror, remote: base.remote, scratch, staging, base });
  });
}
