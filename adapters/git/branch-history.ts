import { escapeRegExp } from 'es-toolkit';
import { AUTHOR, git, unlessNothingFound } from './git.ts';

/** A commit that a branch has and its base does not. */
export interface BranchCommit {
  sha: string;
  parents: string[];
  author: string;
  isControls: boolean;
  message: string;
}

/** Oldest first. */
export async function listCommits(folder: string, head: string, bases: string[]): Promise<BranchCommit[]> {
  const format = '--format=%H %P%n%an <%ae>%n%ce%n%B';
  const log = await git(folder, ['log', '-z', '--reverse', '--topo-order', format, head, '--not', ...bases, '--']);
  return log
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [commits = '', author = '', committer, ...lines] = entry.split('\n');
      const isControls = committer === AUTHOR.GIT_COMMITTER_EMAIL;
      const [sha = '', ...parents] = commits.trim().split(' ');
      return { sha, parents, author, isControls, message: lines.join('\n') };
    });
}

/** What merges of the base brought in: Control's, and those under the subject that git or GitHub gives one. */
export function mergedBases(commits: BranchCommit[], base: string): string[] {
  const subject = new RegExp(`^Merge (branch '|remote-tracking branch '[^/']+/)${escapeRegExp(base)}'`);
  return commits.flatMap(({ parents, isControls, message }) =>
    isControls || subject.test(message) ? parents.slice(1) : [],
  );
}

export function firstCommitFor(commits: BranchCommit[], issue: number): BranchCommit | undefined {
  return commits.find(({ message }) => message.split('\n').includes(`Issue: #${issue}`));
}

/** A commit that a rebase or a cherry-pick has made from another. */
export interface Copy {
  sha: string;
  original: string;
}

/** The branch's copies of commits that `lost` has and `tip` has not, newest first. The Issue's own never count. */
export async function copiesOfLost(
  folder: string,
  { head, tip, lost, issue }: { head: string; tip: string; lost: string[]; issue: number },
): Promise<Copy[]> {
  if (lost.length === 0) return [];
  const others = await signatures(folder, ['--invert-grep', `--grep=^Issue: #${issue}$`, head, '--not', tip, ...lost]);
  if (others.length === 0) return [];
  const originals = new Map((await signatures(folder, [...lost, '--not', tip])).map((each) => [each.kept, each]));
  return others.flatMap(({ sha, at, kept }) => {
    const original = originals.get(kept);
    // Otherwise it was the base that copied from the branch.
    return original && original.at <= at ? [{ sha, original: original.sha }] : [];
  });
}

/** `kept` is what a copy keeps even where it had conflicts, unlike its patch: the author, their date and the subject. */
async function signatures(folder: string, selection: string[]): Promise<{ sha: string; at: number; kept: string }[]> {
  const format = '--format=%H %ct %ae %at %s';
  const log = await git(folder, ['log', '--no-merges', '--topo-order', format, ...selection, '--']);
  return [...log.matchAll(/^(\w+) (\d+) (.*)/gm)].map(([, sha = '', at, kept = '']) => ({ sha, at: Number(at), kept }));
}

/** The newest commits that `head` shares with any of `bases`. */
export async function forkPoints(folder: string, head: string, bases: string[]): Promise<string[]> {
  return (await unlessNothingFound(git(folder, ['merge-base', '--all', head, ...bases])))?.split('\n') ?? [];
}
