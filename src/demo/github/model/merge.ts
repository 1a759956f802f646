import { compare } from '../git/comparison.ts';
import { branchTip, type Hub } from './hub.ts';
import { closeIssue } from './issues.ts';
import { markMerged } from './pulls.ts';
import { updateRef } from './refs.ts';
import { Refusal } from './refusal.ts';
import type { Account, Pull } from './types.ts';

export interface MergeRequest {
  sha?: string;
  merge_method?: 'merge' | 'squash' | 'rebase';
  commit_title?: string;
  commit_message?: string;
}

/** Makes the merge commit on the base branch, and returns its SHA. */
export async function mergePull(hub: Hub, issue: Pull, actor: Account, request: MergeRequest): Promise<string> {
  const { repo, pull, number } = issue;
  const baseSha = branchTip(repo, pull.base);
  if (issue.state === 'closed' || !baseSha) throw new Refusal(405, 'Pull Request is not mergeable');
  if (pull.draft) throw new Refusal(405, 'Pull Request is still a draft');
  if (request.merge_method === 'rebase') throw new Refusal(405, 'Rebase merges are not allowed on this repository.');
  // The branch itself is checked too, since the pull request's head may lag behind it.
  if ((request.sha ?? pull.headSha) !== pull.headSha || branchTip(repo, pull.head) !== pull.headSha) {
    throw new Refusal(409, 'Head branch was modified. Review and try the merge again.');
  }
  const { mergedTree, commits } = await compare(repo, baseSha, pull.headSha);
  if (!mergedTree) throw new Refusal(405, 'Pull Request is not mergeable');

  const squash = request.merge_method === 'squash';
  const [title, message] = squash
    ? [`${issue.title} (#${number})`, commits.map((commit) => `* ${commit.message}`).join('\n\n')]
    : [`Merge pull request #${number} from ${repo.owner.login}/${pull.head}`, issue.title];
  const text = `${request.commit_title ?? title}\n\n${request.commit_message ?? message}\n`;
  const sha = await repo.git.commit(mergedTree, squash ? [baseSha] : [baseSha, pull.headSha], text, actor.login);

  const closes = await markMerged(hub, issue, actor, { sha, baseSha });
  await updateRef(hub, repo, actor, `refs/heads/${pull.base}`, sha);
  for (const closed of closes) await closeIssue(hub, closed, actor);
  return sha;
}
