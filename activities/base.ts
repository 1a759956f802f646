import { matcher } from '../adapters/git/changes.ts';
import type { Mirror } from '../adapters/git/mirror.ts';
import type { Remote } from '../adapters/git/remote.ts';
import { LfsObjects } from '../adapters/store/lfs-objects.ts';
import type { Upstream } from '../adapters/workspaces/contents.ts';
import { submoduleAccess } from '../adapters/workspaces/submodule-access.ts';
import type { Policy } from '../config/policy.ts';
import { baseOf, type IssueRecord } from '../core/issue/record.ts';
import { type Blocker, MAX_BLOCKER_OUTPUT } from '../core/issue/state.ts';
import { clip } from '../core/wording/text.ts';
import type { Job } from './job.ts';
import { openOrigin } from './origin.ts';
import { listedNameOf, type Ports } from './ports.ts';

export type BasePorts = Ports<'config' | 'github' | 'served' | 'store' | 'redactor'>;

export interface Base {
  remote: Remote;
  head: string;
  policy: Policy;
  upstream: Upstream;
}

/** The newest commit of the base branch, and the policy in it. */
export async function fetchBase(
  ports: BasePorts,
  job: Job,
  record: IssueRecord,
  mirror: Mirror,
): Promise<Base | { blocker: Blocker }> {
  const { api, repo, remote } = await openOrigin(ports, job, record);
  const branch = baseOf(record.work, repo.defaultBranch);
  const head = await mirror.fetchBranch(remote, branch);
  if (!head) return { blocker: { kind: 'unsupported', reason: `The base branch, ${branch}, has no commit.` } };
  const policy = await mirror.readPolicy(head);
  if ('value' in policy) {
    const isAllowed = matcher(record.work.allowedPaths.map(({ path }) => path));
    const upstream = {
      ...{ id: repo.id, name: await listedNameOf(ports, record), baseBranch: branch, mirror, remote },
      submodules: submoduleAccess(ports.config, (name) => api.at(name).token(), isAllowed('.gitmodules')),
      lfs: new LfsObjects(ports.store, record),
    };
    return { remote, head, policy: policy.value, upstream };
  }
  const output = clip(ports.redactor.scrub(policy.problems.join('\n')), MAX_BLOCKER_OUTPUT);
  return {
    blocker: { kind: 'policy', reason: `The repository's policy on ${branch} has a mistake.`, output },
  };
}
