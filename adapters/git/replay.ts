import { gitBytes } from './git.ts';
import { type Merged, mergeCommits } from './merge.ts';
import type { Staging } from './staging.ts';

const NO_FILE = `0 ${'0'.repeat(40)}`;

/**
 * Applies to `onto` what `commit` changed since `forks`, which may hold commits that `onto` has lost. Git would keep
 * their content in a conflict. Here markers show only the change's own lines, and a file that can have no markers is
 * as `onto` has it.
 */
export async function replayChange(staging: Staging, commit: string, forks: string[], onto: string): Promise<Merged> {
  const parents = forks.flatMap((fork) => ['-p', fork]);
  const sibling = await staging.git(['commit-tree', `${onto}^{tree}`, ...parents, '-m', 'The new base']);
  // With no flag, git lists each version of a file in conflict.
  const { tree, conflicts: stages } = await mergeCommits(staging, commit, sibling, []);
  if (stages.length === 0) return { tree, conflicts: [] };

  const byPath = Map.groupBy(stages, (stage) => stage.slice(stage.indexOf('\t') + 1));
  const entries: string[] = [];
  for (const [path, versions] of byPath) {
    const marked = await withOwnLinesOnly(staging, await entryOf(staging, tree, path), versions, [commit, sibling]);
    entries.push(`${marked ?? (await entryOf(staging, onto, path))}\t${path}\0`);
  }
  await staging.git(['read-tree', tree]);
  await staging.git(['update-index', '-z', '--index-info'], entries.join(''));
  return { tree: await staging.git(['write-tree']), conflicts: [...byPath.keys()] };
}

/** A commit on top of `commit` that reverts these ancestors of it, which are given newest first. */
export async function revertAll(
  staging: Staging,
  commit: string,
  ancestors: string[],
): Promise<{ sha: string; conflicts: string[] }> {
  const reverted = { sha: commit, conflicts: [] as string[] };
  for (const ancestor of ancestors) {
    const { tree, conflicts } = await replayChange(staging, reverted.sha, [ancestor], `${ancestor}^`);
    reverted.sha = await staging.draft(tree, reverted.sha);
    reverted.conflicts.push(...conflicts);
  }
  return reverted;
}

/** A file's mode and object, as the index takes them. */
async function entryOf(staging: Staging, tree: string, path: string): Promise<string> {
  const listed = await staging.git(['--literal-pathspecs', 'ls-tree', '-z', tree, '--', path]);
  const [, mode, object] = /^(\d+) (?:blob|commit) (\w+)\t/.exec(listed) ?? [];
  return mode ? `${mode} ${object}` : NO_FILE;
}

/** Undefined for a file with no markers. `versions` are the index's stages: 1 is the old base's, 3 the new one's. */
async function withOwnLinesOnly(
  staging: Staging,
  entry: string,
  versions: string[],
  [ours, theirs]: [string, string],
): Promise<string | undefined> {
  const [mode = '', blob] = entry.split(' ');
  const [before, , after] = ['1', '2', '3'].map(
    (stage) => versions.map((version) => version.split(/[ \t]/)).find((fields) => fields[2] === stage)?.[1],
  );
  if (!mode.startsWith('100') || !blob || !after) return undefined;
  const merged = await readLines(staging, blob);
  if (!merged.some((line) => line.startsWith(`<<<<<<< ${ours}`))) return undefined;

  const withdrawn = new Set(before ? (await readLines(staging, before)).map((line) => line.trimEnd()) : []);
  for (const line of [...(await readLines(staging, after)), '=======']) withdrawn.delete(line.trimEnd());
  let isInConflict = false;
  const kept = merged.filter((line) => {
    if (line.startsWith(`<<<<<<< ${ours}`)) isInConflict = true;
    if (line.startsWith(`>>>>>>> ${theirs}`)) isInConflict = false;
    return !(isInConflict && withdrawn.has(line.trimEnd()));
  });
  const text = Buffer.from(kept.join('\n'), 'latin1');
  return `${mode} ${(await gitBytes(staging.folder, ['hash-object', '-w', '--stdin'], text)).toString().trim()}`;
}

/** One character for each byte, so that a file in any encoding stays as it is. */
async function readLines({ folder }: Staging, blob: string): Promise<string[]> {
  return (await gitBytes(folder, ['cat-file', 'blob', blob])).toString('latin1').split('\n');
}
