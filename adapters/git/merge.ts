import { splitNul } from '../workspaces/inside/git.mjs';
import { GitError, unlessNothingFound } from './git.ts';
import type { Staging } from './staging.ts';

export interface Merged {
  /** With conflicts, its files hold markers. */
  tree: string;
  conflicts: string[];
}

/** Merges two commits with no working tree, so none of the repository's drivers or hooks can run. */
export async function mergeCommits(
  staging: Staging,
  ours: string,
  theirs: string,
  flags = ['--name-only'],
): Promise<Merged> {
  const args = ['merge-tree', '--write-tree', ...flags, '--no-messages', '-z', ours, theirs];
  const output = await staging.git(args).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === 1 && /^[0-9a-f]{40,}\0/.test(error.output)) return error.output;
    throw error;
  });
  const [tree = '', ...conflicts] = splitNul(output);
  return { tree, conflicts };
}

/** Applies to `onto` what `commit` changed since `parent`, even when `onto` no longer descends from that. */
export async function replay(staging: Staging, commit: string, parent: string, onto: string): Promise<Merged> {
  const sibling = await staging.draft(`${onto}^{tree}`, parent);
  return mergeCommits(staging, commit, sibling);
}

/** Those of the files that still hold a conflict marker. */
export async function withMarkers(staging: Staging, commit: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const args = ['--literal-pathspecs', 'grep', '-l', '-z', '-E', '^(<{7}|>{7}) [0-9a-f]{40}', commit, '--', ...paths];
  const output = await unlessNothingFound(staging.git(args));
  return splitNul(output ?? '').map((found) => found.slice(commit.length + 1));
}
