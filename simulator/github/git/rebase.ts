import type { BareRepository } from './bare-repository.ts';
import type { Commit } from './history.ts';

/** Replays commits on `base`, leaving out merges. Returns the new tip and its tree, or nothing on a conflict. */
export async function rebase(
  git: BareRepository,
  base: string,
  commits: Commit[],
  committer: string,
): Promise<{ sha: string; tree: string } | undefined> {
  let tip = { sha: base, tree: await git.run(['rev-parse', `${base}^{tree}`]) };
  for (const { sha, parents, message, author } of commits.filter((commit) => commit.parents.length === 1)) {
    // merge-tree picks its own merge base. Hanging the tip's tree from the commit's parent makes that a cherry-pick.
    const tree = await git.mergedTree(await git.commit(tip.tree, parents, 'Scaffold', committer), sha);
    if (!tree) return undefined;
    const env = {
      ...{ GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email, GIT_AUTHOR_DATE: author.date },
      ...{ GIT_COMMITTER_NAME: committer, GIT_COMMITTER_EMAIL: `${committer}@users.noreply.localhost` },
    };
    tip = { tree, sha: await git.run(['commit-tree', tree, '-p', tip.sha], { input: `${message}\n`, env }) };
  }
  return tip;
}
