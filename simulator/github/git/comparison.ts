import { branchTip } from '../model/state.ts';
import type { Pull, Repository } from '../model/types.ts';
import { type Comparison, changedFiles, diffText, listCommits } from './history.ts';

export async function compare({ git, comparisons }: Repository, base: string, head: string): Promise<Comparison> {
  const key = `${base}...${head}`;
  const known = comparisons.get(key);
  if (known) return known;
  const [mergeBase, commits, mergedTree] = await Promise.all([
    git.mergeBase(base, head),
    listCommits(git, `${base}..${head}`),
    git.mergedTree(base, head),
  ]);
  const comparison = { mergeBase, commits, mergedTree, files: await changedFiles(git, mergeBase, head) };
  comparisons.set(key, comparison);
  return comparison;
}

/** An open pull request is compared with its base as it is now, a closed one with its base as it was. */
export function comparePull({ repo, state, pull }: Pull): Promise<Comparison> {
  const base = state === 'open' ? branchTip(repo, pull.base) : undefined;
  return compare(repo, base ?? pull.baseSha, pull.headSha);
}

export async function pullDiff(issue: Pull): Promise<string> {
  return diffText(issue.repo.git, (await comparePull(issue)).mergeBase, issue.pull.headSha);
}
