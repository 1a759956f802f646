import { escapeRegExp } from 'es-toolkit';
import { issueTrailer } from '../../core/wording/description.ts';
import { git, unlessNothingFound } from './git.ts';

/** A commit that a branch has and its base does not. */
export interface BranchCommit {
  sha: string;
  parents: string[];
  author: string;
  /** No rebase has made it again. */
  isOriginal: boolean;
  message: string;
}

/** Oldest first. */
export async function listCommits(folder: string, head: string, bases: string[]): Promise<BranchCommit[]> {
  const format = '--format=%H %P%n%an <%ae>%n%ae %at%n%ce %ct%n%B';
  const log = await git(folder, ['log', '-z', '--reverse', '--topo-order', format, head, '--not', ...bases, '--']);
  return log
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [commits = '', author = '', authored, committed, ...lines] = entry.split('\n');
      const [sha = '', ...parents] = commits.trim().split(' ');
      return { sha, parents, author, isOriginal: authored === committed, message: lines.join('\n') };
    });
}

/** What merges of the base brought in: Control's, and those under the subject that git or GitHub gives one. */
export function mergedBases(commits: BranchCommit[], base: string, issue: number): string[] {
  const name = escapeRegExp(base);
  const subject = new RegExp(
    `^Merge ((branch '|remote-tracking branch '[^/']+/)${name}'|${name} into |\\S+ into control/issue-)`,
  );
  return commits.flatMap((commit) =>
    isFor(commit, issue) || subject.test(commit.message) ? commit.parents.slice(1) : [],
  );
}

/** Whether Control made it from the agent's work on the Issue. */
export function isFor({ message }: BranchCommit, issue: number): boolean {
  return message.split('\n').includes(issueTrailer(issue));
}

export function firstCommitFor(commits: BranchCommit[], issue: number): BranchCommit | undefined {
  return commits.find((commit) => isFor(commit, issue));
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
