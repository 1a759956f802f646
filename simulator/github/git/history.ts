import type { BareRepository } from './bare-repository.ts';

export interface Signature {
  name: string;
  email: string;
  date: string;
}

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  author: Signature;
  committer: Signature;
  message: string;
}

export interface ChangedFile {
  filename: string;
  previous_filename?: string;
  sha: string;
  status: string;
  additions: number;
  deletions: number;
  patch?: string;
}

export interface Comparison {
  mergeBase: string | undefined;
  commits: Commit[];
  files: ChangedFile[];
  /** Missing when the two sides conflict. */
  mergedTree: string | undefined;
}

const STATUS_NAMES: Record<string, string> = { A: 'added', D: 'removed', M: 'modified', R: 'renamed', T: 'changed' };
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** The commits that `git log` selects with these arguments, oldest first. */
export async function listCommits(git: BareRepository, ...selection: string[]): Promise<Commit[]> {
  const format = '--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%cn%n%ce%n%cI%n%B';
  const log = await git.run(['log', '-z', '--reverse', format, ...selection, '--']);
  return log.split('\0').filter(Boolean).map(parseCommit);
}

export async function readCommit(git: BareRepository, sha: string): Promise<Commit> {
  const [commit] = await listCommits(git, '-1', sha);
  if (!commit) throw new Error(`${sha} is not a commit`);
  return commit;
}

function parseCommit(entry: string): Commit {
  const [sha = '', tree = '', parents = '', ...rest] = entry.split('\n');
  const signature = ([name = '', email = '', date = '']: string[]): Signature => ({ name, email, date });
  return {
    sha,
    tree,
    parents: parents.split(' ').filter(Boolean),
    author: signature(rest.slice(0, 3)),
    committer: signature(rest.slice(3, 6)),
    message: rest.slice(6).join('\n').trimEnd(),
  };
}

/** With no `from`, everything in `to` is new. */
export function diffText(git: BareRepository, from: string | undefined, to: string): Promise<string> {
  return git.bytes(['diff', '-M', from ?? EMPTY_TREE, to]).then(String);
}

export async function changedFiles(git: BareRepository, from: string | undefined, to: string): Promise<ChangedFile[]> {
  const fields = (await git.run(['diff', '-M', '--raw', '-z', '--no-abbrev', from ?? EMPTY_TREE, to])).split('\0');
  const sections = (await diffText(git, from, to)).split(/(?:^|\n)diff --git /).slice(1);
  const files: ChangedFile[] = [];
  while (fields.length > 1) {
    const [, , oldSha = '', newSha = '', change = ''] = (fields.shift() ?? '').split(' ');
    const letter = change.charAt(0);
    const renamedFrom = letter === 'R' ? fields.shift() : undefined;
    // git prints a change of type as a removal and then an addition.
    const lines = sections.splice(0, letter === 'T' ? 2 : 1).flatMap(hunkLines);
    files.push({
      filename: fields.shift() ?? '',
      previous_filename: renamedFrom,
      sha: letter === 'D' ? oldSha : newSha,
      status: STATUS_NAMES[letter] ?? 'changed',
      additions: lines.filter((line) => line.startsWith('+')).length,
      deletions: lines.filter((line) => line.startsWith('-')).length,
      patch: lines.join('\n') || undefined,
    });
  }
  return files;
}

function hunkLines(section: string): string[] {
  const start = section.indexOf('\n@@');
  return start < 0 ? [] : section.slice(start).split('\n').filter(Boolean);
}

/** Replays commits on `base`, leaving out merges. Returns the new tip and its tree, or nothing on a conflict. */
export async function rebase(
  git: BareRepository,
  base: string,
  commits: Commit[],
  committer: string,
): Promise<{ sha: string; tree: string } | undefined> {
  let tip = { sha: base, tree: await git.run(['rev-parse', `${base}^{tree}`]) };
  for (const { sha, parents, message, author } of commits.filter((commit) => commit.parents.length === 1)) {
    // merge-tree picks its own merge base. Committing the tip's tree on the commit's parent makes it a cherry-pick.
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
