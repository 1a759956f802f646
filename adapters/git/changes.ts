import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { FilePatch } from '../../core/diff.ts';
import type { Staging } from './staging.ts';
import { GITLINK } from './tree.ts';

const LINK_MODE = '120000';

export interface Change {
  path: string;
  mode: string;
  isNew: boolean;
  /** Before the change or after it. */
  isSubmodule: boolean;
  /** Undefined for a deleted file. */
  blob: string | undefined;
}

/** A rename is listed as its two halves, so that both paths are judged. */
export async function changesBetween(staging: Staging, parent: string, sha: string): Promise<Change[]> {
  const raw = await staging.git(['diff-tree', '-r', '-z', '--no-renames', parent, sha]);
  const entries = [...raw.matchAll(/:(\d+) (\d+) \w+ (\w+) (\w)\0([^\0]*)\0/g)];
  return entries.map(([, oldMode, mode = '', blob, status, path = '']) => {
    const isSubmodule = [oldMode, mode].includes(GITLINK);
    return { path, mode, isNew: status === 'A', isSubmodule, blob: status === 'D' ? undefined : blob };
  });
}

/** Patterns start at the repository's root, and a folder stands for all that is in it. */
export function matcher(patterns: string[], { ignoreCase = true } = {}): (path: string) => boolean {
  const roots = patterns.map(fromRoot).flatMap((root) => [root, withPlainParentheses(root)]);
  const matches = picomatch(
    roots.flatMap((root) => [root, `${root}/**`]),
    { dot: true, nonegate: true, nocase: ignoreCase },
  );
  // A glob's wildcards stop at a line break, which a file's name may hold.
  return (path) => matches(path.replace(/[\n\r\u2028\u2029]/g, ' '));
}

/** To picomatch, the folder `app/(admin)` is a group that matches `app/admin`. */
function withPlainParentheses(pattern: string): string {
  return pattern.replace(/(?<![\\?*+@!])\(([^()|\\]*)\)/g, '\\($1\\)');
}

function fromRoot(pattern: string): string {
  return pattern.replace(/^\.?\/+|\/+$/g, '') || '**';
}

/** Whether a change may alter a file that the patterns match. A submodule's new pin may alter any file in it. */
export function mayTouch({ path, isSubmodule }: Pick<Change, 'path' | 'isSubmodule'>, patterns: string[]): boolean {
  const folder = `${path}/`.toLowerCase();
  const reachesInto = (pattern: string): boolean => {
    const { base, isGlob } = picomatch.scan(fromRoot(pattern).toLowerCase());
    return `${base}/`.startsWith(folder) || (isSubmodule && isGlob && folder.startsWith(base && `${base}/`));
  };
  return matcher(patterns)(path) || patterns.some(reachesInto);
}

/** The changed paths that the patterns do not allow, and the links that point out of them. */
export async function strayPaths(staging: Staging, changes: Change[], patterns: string[]): Promise<string[]> {
  const isAllowed = matcher(patterns, { ignoreCase: false });
  const strays: string[] = [];
  for (const { path, mode, blob } of changes) {
    if (!isAllowed(path)) strays.push(path);
    else if (blob && mode === LINK_MODE) {
      const written = await staging.git(['cat-file', 'blob', blob]);
      const target = posix.join(posix.dirname(path), written);
      if (posix.isAbsolute(written) || /^\.\.(\/|$)/.test(target) || !isAllowed(target))
        strays.push(`${path} (a link to ${written})`);
    }
  }
  return strays;
}

/** What a commit changes since `from`, file by file. No attribute of the repository affects it. */
export async function patchesBetween(staging: Staging, from: string, sha: string): Promise<FilePatch[]> {
  const diff = await staging.git(['-c', 'core.quotePath=false', 'diff-tree', '-r', '-p', '--no-renames', from, sha]);
  return diff
    .split(/\n(?=diff --git )/)
    .filter(Boolean)
    .map((text) => {
      const names = text.slice('diff --git '.length, text.indexOf('\n'));
      // With no renames, the header has the same name twice.
      const path = names.slice(0, (names.length - 1) / 2).replace(/^("?)a\//, '$1');
      const isOpaque = /\nBinary files .* differ$|\n\+oid sha256:|\n\+Subproject commit /s.test(text);
      return { path, text, isOpaque };
    });
}
