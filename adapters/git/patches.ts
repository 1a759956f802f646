import type { FilePatch } from '../../core/wording/push-approval.ts';
import type { Staging } from './staging.ts';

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
