import { escapeRegExp } from 'es-toolkit';
import { AUTHOR, git } from './git.ts';
import { despiteExitOne } from './merge.ts';

/** A commit that a branch has and its base does not. */
export interface BranchCommit {
  parents: string[];
  author: string;
  isControls: boolean;
  message: string;
}

/** Oldest first. */
export async function listCommits(folder: string, head: string, bases: string[]): Promise<BranchCommit[]> {
  const format = '--format=%P%n%an <%ae>%n%ce%n%B';
  const log = await git(folder, ['log', '-z', '--reverse', '--topo-order', format, head, '--not', ...bases, '--']);
  return log
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [parents = '', author = '', committer, ...lines] = entry.split('\n');
      const isControls = committer === AUTHOR.GIT_COMMITTER_EMAIL;
      return { parents: parents.split(' ').filter(Boolean), author, isControls, message: lines.join('\n') };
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

/** The newest commits that `head` shares with any of `bases`. */
export async function forkPoints(folder: string, head: string, bases: string[]): Promise<string[]> {
  const found = await despiteExitOne(git(folder, ['merge-base', '--all', head, ...bases]));
  return found.split('\n').filter((line) => /^[0-9a-f]{40,}$/.test(line));
}
