import type { Measure, RouteRules } from '../../core/contract/route.ts';
import { type Change, changesBetween, matcher } from './changes.ts';
import { GitError } from './git.ts';
import type { Staging } from './staging.ts';

const LISTED_PATHS = 5;

/** Where a commit branches from the base. */
export function forkPoint(staging: Staging, base: string, sha: string): Promise<string> {
  return staging.git(['merge-base', base, sha]);
}

/** Measures all that a commit changes since it left the base. A binary file counts as a file with no lines. */
export async function measureChange(staging: Staging, base: string, sha: string, rules: RouteRules): Promise<Measure> {
  const fork = await forkPoint(staging, base, sha).catch((error: unknown) => {
    // A person has pushed a history that has nothing in common with the base.
    if (error instanceof GitError && error.exitCode === 1) return undefined;
    throw error;
  });
  if (!fork) return { rules };
  const listing = await staging.git(['diff-tree', '-r', '-z', '--no-renames', '--numstat', fork, sha]);
  const files = [...listing.matchAll(/(\d+|-)\t(\d+|-)\t([^\0]*)\0/g)];
  const lines = files.reduce((sum, [, added, deleted]) => sum + (Number(added) || 0) + (Number(deleted) || 0), 0);
  const materialPaths = files.map(([, , , path = '']) => path).filter(matcher(rules.paths));
  return { rules, facts: { files: files.length, lines, materialPaths: materialPaths.slice(0, LISTED_PATHS) } };
}

/** A commit on top of `fork` with only the chosen files as `sha` has them. */
export async function withOnly(
  staging: Staging,
  fork: string,
  sha: string,
  isWanted: (change: Change) => boolean,
): Promise<string> {
  const changes = (await changesBetween(staging, fork, sha)).filter((change) => change.blob && isWanted(change));
  await staging.git(['read-tree', fork]);
  const entries = changes.map(({ mode, blob, path }) => `${mode} ${blob}\t${path}\0`).join('');
  await staging.git(['update-index', '-z', '--index-info'], entries);
  return staging.draft(await staging.git(['write-tree']), fork);
}
