import { join, posix } from 'node:path';
import { matcher } from './changes.ts';
import { createBare, git } from './git.ts';
import { Mirror } from './mirror.ts';
import type { Staging } from './staging.ts';
import { GITLINK, listTree, type TreeEntry } from './tree.ts';

/** Without them, git would take build output for work, and would not know which files are in LFS. */
const GIT_RULES = ['.gitignore', '.gitattributes'];
const GITMODULES = '.gitmodules';
/** Every host must make the same commits, as checkpoints build on them. */
const ANY_TIME = { GIT_AUTHOR_DATE: '2000-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2000-01-01T00:00:00Z' };

export interface Part {
  base: string;
  /** The base, or a commit on top of it. */
  start: string;
  patterns: string[];
}

/** Makes a history of the matching files alone: the base's, and then those of `start`. Returns its last commit. */
export async function commitPart(staging: Staging, { base, start, patterns }: Part): Promise<string> {
  const ofBase = await listTree(staging.folder, base);
  // One that is not published could name any private repository.
  const gitmodules = ofBase.filter(({ path }) => path === GITMODULES);

  async function commit(entries: TreeEntry[], message: string, parents: string[]): Promise<string> {
    const files = partOf(entries, patterns);
    const all = files.some(({ mode }) => mode === GITLINK) ? [...files, ...gitmodules] : files;
    await staging.git(['read-tree', '--empty']);
    await staging.git(
      ['update-index', '-z', '--index-info'],
      all.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join(''),
    );
    const args = [
      'commit-tree',
      await staging.git(['write-tree']),
      '-m',
      message,
      ...parents.flatMap((each) => ['-p', each]),
    ];
    return git(staging.folder, args, { env: ANY_TIME });
  }

  const first = await commit(ofBase, `Part of ${base}`, []);
  return start === base ? first : commit(await listTree(staging.folder, start), 'The changes so far', [first]);
}

function partOf(entries: TreeEntry[], patterns: string[]): TreeEntry[] {
  const matches = matcher(patterns, { ignoreCase: false });
  const named = entries.filter(({ path }) => matches(path) && path !== GITMODULES);
  const folders = new Set(['.']);
  // Those of a file that is yet to be written count too.
  for (const path of [...named.map((entry) => entry.path), ...patterns])
    for (let folder = posix.dirname(path); !folders.has(folder) && folder !== '/'; folder = posix.dirname(folder))
      folders.add(folder);
  const isRule = ({ path }: TreeEntry): boolean =>
    GIT_RULES.includes(posix.basename(path)) && folders.has(posix.dirname(path));
  return [...new Set([...named, ...entries.filter(isRule)])];
}

/** A mirror that holds that commit as its one branch, and no other object. */
export async function mirrorOf(staging: Staging, commit: string, branch: string, scratch: string): Promise<Mirror> {
  const folder = join(scratch, 'part.git');
  await createBare(folder);
  await staging.git(['push', '--quiet', '--', folder, `${commit}:refs/heads/${branch}`]);
  return new Mirror(folder);
}
