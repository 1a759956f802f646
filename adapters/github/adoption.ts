import { whyNotAdopted } from '../../core/issue/adoption.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { takesNoPush } from './branch.ts';
import type { RepoApi } from './client.ts';
import { unlessStatus } from './errors.ts';
import type { GitHubPull } from './pulls.ts';
import type { Repository } from './repository.ts';
import { loginOf } from './trust.ts';

/** For a pull request that may be labelled. Some reasons to refuse it are looked for only with a new label's `labels`. */
export async function describeSubject(
  api: RepoApi,
  repo: Repository,
  pull: GitHubPull,
  labels: string[] | undefined,
): Promise<Snapshot['subject']> {
  const { branch, headRepoId, author } = pull;
  const isFork = headRepoId !== repo.id;
  const isProtected =
    !isFork &&
    (branch === repo.defaultBranch ||
      (labels !== undefined && (await unlessStatus([404], takesNoPush(api, branch))) === true));
  return {
    author: loginOf(author),
    branch,
    refused: whyNotAdopted({ branch, isFork, isProtected, labels: labels ?? [] }),
  };
}
