import { NO_COMMIT } from '../git/bare-repository.ts';
import { compare } from '../git/comparison.ts';
import { rebase } from '../git/history.ts';
import { HttpError } from './errors.ts';
import { closeIssue } from './issues.ts';
import { unmetRules } from './mergeability.ts';
import { markMerged, retarget } from './pulls.ts';
import { updateRef } from './refs.ts';
import { queueMethod, rulesFor } from './rules.ts';
import { branchTip, type GitHub, permissionOf, pullsOf } from './state.ts';
import type { Account, MergeMethod, Pull } from './types.ts';

export interface MergeRequest {
  sha?: string;
  merge_method?: MergeMethod;
  commit_title?: string;
  commit_message?: string;
}

const METHODS = {
  merge: { setting: 'allow_merge_commit', name: 'Merge commits' },
  squash: { setting: 'allow_squash_merge', name: 'Squash merges' },
  rebase: { setting: 'allow_rebase_merge', name: 'Rebase merges' },
} as const;

/** Throws if not even an admin could merge it. Returns the tip of the base. */
function requireReady({ repo, pull, state }: Pull, sha = pull.headSha): string {
  const baseSha = branchTip(repo, pull.base);
  if (state === 'closed' || !baseSha) throw new HttpError(405, 'Pull Request is not mergeable');
  if (pull.draft) throw new HttpError(405, 'Pull Request is still a draft');
  // The branch itself is checked too, since the pull request's head may lag behind it.
  if (sha !== pull.headSha || branchTip(repo, pull.head) !== pull.headSha) {
    throw new HttpError(409, 'Head branch was modified. Review and try the merge again.');
  }
  return baseSha;
}

function methodViolations({ repo, pull }: Pull, method: MergeMethod): string[] {
  const forbidden = rulesFor(repo, pull.base).some(
    ({ reviews, linearHistory }) =>
      reviews?.mergeMethods.includes(method) === false || (linearHistory && method === 'merge'),
  );
  return [
    ...(forbidden ? [`${METHODS[method].name} are not allowed on this branch.`] : []),
    ...(queueMethod(repo, pull.base) ? ['Changes must be made through the merge queue.'] : []),
  ];
}

async function commitMerge(issue: Pull, actor: Account, baseSha: string, request: MergeRequest): Promise<string> {
  const { repo, pull, number } = issue;
  const { mergedTree, commits } = await compare(repo, baseSha, pull.headSha);
  if (!mergedTree) throw new HttpError(405, 'Pull Request is not mergeable');
  if (request.merge_method === 'rebase') {
    const tip = await rebase(repo.git, baseSha, commits, actor.login);
    // The trees differ when a merge commit on the branch made changes of its own.
    if (tip?.tree !== mergedTree) throw new HttpError(405, "This branch can't be rebased");
    return tip.sha;
  }
  const squash = request.merge_method === 'squash';
  const [title, message] = squash
    ? [`${issue.title} (#${number})`, commits.map((commit) => `* ${commit.message}`).join('\n\n')]
    : [`Merge pull request #${number} from ${repo.owner.login}/${pull.head}`, issue.title];
  const text = `${request.commit_title ?? title}\n\n${request.commit_message ?? message}\n`;
  return repo.git.commit(mergedTree, squash ? [baseSha] : [baseSha, pull.headSha], text, actor.login);
}

/** Pull requests aimed at the branch move on to its base. A branch that is still in use stays. */
async function deleteHead(gh: GitHub, { repo, pull }: Pull, actor: Account, baseSha: string): Promise<void> {
  const open = pullsOf(repo).filter(({ state }) => state === 'open');
  const inUse = pull.head === repo.defaultBranch || open.some((other) => other.pull.head === pull.head);
  if (inUse || rulesFor(repo, pull.head).length > 0) return;
  for (const stacked of open.filter((other) => other.pull.base === pull.head)) {
    await retarget(gh, stacked, actor, pull.base, baseSha);
  }
  await updateRef(gh, repo, actor, `refs/heads/${pull.head}`, NO_COMMIT);
}

/** Returns the new tip of the base. */
export async function mergeIgnoringRules(
  gh: GitHub,
  issue: Pull,
  actor: Account,
  request: MergeRequest,
  bypassed = false,
): Promise<string> {
  const baseSha = requireReady(issue, request.sha);
  const sha = await commitMerge(issue, actor, baseSha, request);
  const closes = await markMerged(gh, issue, actor, { sha, baseSha, bypassed, method: request.merge_method });
  await updateRef(gh, issue.repo, actor, `refs/heads/${issue.pull.base}`, sha);
  for (const closed of closes) await closeIssue(gh, closed, actor);
  if (issue.repo.settings.delete_branch_on_merge) await deleteHead(gh, issue, actor, sha);
  return sha;
}

/** An admin bypasses the branch's rules without asking to, but not the repository's settings. */
export async function mergePull(gh: GitHub, issue: Pull, actor: Account, request: MergeRequest): Promise<string> {
  const { merge_method = 'merge' } = request;
  const { setting, name } = METHODS[merge_method];
  requireReady(issue, request.sha);
  if (!issue.repo.settings[setting]) throw new HttpError(405, `${name} are not allowed on this repository.`);
  const violations = [...(await unmetRules(gh, issue, actor)), ...methodViolations(issue, merge_method)];
  if (violations.length > 0 && permissionOf(issue.repo, actor) !== 'admin') {
    throw new HttpError(405, ['Repository rule violations found', ...violations].join('\n\n'));
  }
  return mergeIgnoringRules(gh, issue, actor, { ...request, merge_method }, violations.length > 0);
}
