import { execa } from 'execa';
import { gitEnvironment } from './git.ts';
import { despiteExitOne, type Merged } from './merge.ts';
import type { Staging } from './staging.ts';

const NO_FILE = `0 ${'0'.repeat(40)}`;
const MAX_TEXT_BYTES = 100 * 1024 * 1024;

/**
 * Applies to `onto` what `commit` changed since `forks`, which may hold commits that `onto` has lost. Git would keep
 * their content in a conflict. Here markers show only the change's own lines, and a file that can have no markers is
 * as `onto` has it.
 */
export async function replayChange(staging: Staging, commit: string, forks: string[], onto: string): Promise<Merged> {
  const parents = forks.flatMap((fork) => ['-p', fork]);
  const sibling = await staging.git(['commit-tree', `${onto}^{tree}`, ...parents, '-m', 'The new base']);
  const merging = staging.git(['merge-tree', '--write-tree', '--no-messages', '-z', commit, sibling]);
  const [tree = '', ...stages] = (await despiteExitOne(merging)).split('\0').slice(0, -1);
  if (!tree) throw new Error(`git could not replay ${commit}.`);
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
  return `${mode} ${(await gitBytes(staging, ['hash-object', '-w', '--stdin'], text)).trim()}`;
}

async function readLines(staging: Staging, blob: string): Promise<string[]> {
  return (await gitBytes(staging, ['cat-file', 'blob', blob])).split('\n');
}

/** One character for each byte, so that a file in any encoding stays as it is. */
async function gitBytes({ folder }: Staging, args: string[], input = Buffer.alloc(0)): Promise<string> {
  const options = { cwd: folder, env: gitEnvironment(), extendEnv: false, maxBuffer: MAX_TEXT_BYTES, input };
  const { stdout } = await execa('git', args, { ...options, encoding: 'buffer', stripFinalNewline: false });
  return Buffer.from(stdout).toString('latin1');
}
