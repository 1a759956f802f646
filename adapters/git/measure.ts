import { sum, sumBy } from 'es-toolkit';
import type { RouteRules } from '../../core/contract/route.ts';
import type { Measure } from '../../core/issue/state.ts';
import { changesBetween, matcher } from './changes.ts';
import { generatedAmong } from './generated.ts';
import { unlessNothingFound } from './git.ts';
import type { Staging } from './staging.ts';
import { sizesOf } from './tree.ts';

const LISTED_PATHS = 5;
const BYTES_PER_LINE = 80;

/** Where a commit branches from the base. */
export function forkPoint(staging: Staging, base: string, sha: string): Promise<string> {
  return staging.git(['merge-base', base, sha]);
}

/** Undefined when a person has pushed a history that has nothing in common with the base. */
export function forkPointIfAny(staging: Staging, base: string, sha: string): Promise<string | undefined> {
  return unlessNothingFound(forkPoint(staging, base, sha));
}

/** Measures all that a commit changes since it left the base, but for lock files and generated files. */
export async function measureFrom(
  staging: Staging,
  fork: string | undefined,
  sha: string,
  rules: RouteRules,
): Promise<Measure> {
  if (!fork) return { rules };
  const listing = await staging.git(['diff-tree', '-r', '-z', '--no-renames', '--numstat', fork, sha]);
  const all = [...listing.matchAll(/(\d+|-)\t(\d+|-)\t([^\0]*)\0/g)].map(([, added, deleted, path = '']) => {
    return { path, isBinary: added === '-', lines: (Number(added) || 0) + (Number(deleted) || 0) };
  });
  const paths = all.map(({ path }) => path);
  const mayBeLarge =
    all.length > rules.max_files ||
    sumBy(all, ({ lines }) => lines) > rules.max_lines ||
    all.some(({ isBinary }) => isBinary);
  const generated = await generatedAmong(staging, fork, paths, mayBeLarge);
  const files = all.filter(({ path }) => !generated.has(path));
  const binary = new Set(files.flatMap(({ path, isBinary }) => (isBinary ? path : [])));
  const estimated = binary.size > 0 ? await estimateLines(staging, fork, sha, binary) : 0;
  const materialPaths = paths.filter(matcher(rules.paths)).slice(0, LISTED_PATHS);
  return {
    rules,
    facts: { files: files.length, lines: estimated + sumBy(files, ({ lines }) => lines), materialPaths },
  };
}

/** Git counts no lines in a file that it takes for binary, and one NUL byte makes any source file so. */
async function estimateLines(staging: Staging, fork: string, sha: string, paths: Set<unknown>): Promise<number> {
  const written = (await changesBetween(staging, fork, sha)).filter(({ path }) => paths.has(path));
  return Math.ceil(sum(await sizesOf(staging.folder, written)) / BYTES_PER_LINE);
}
