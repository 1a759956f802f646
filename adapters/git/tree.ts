import { git } from './git.ts';

export const GITLINK = '160000';

export interface TreeEntry {
  mode: string;
  /** A blob, or the commit at which a submodule is pinned. */
  id: string;
  path: string;
}

export async function listTree(folder: string, commit: string): Promise<TreeEntry[]> {
  const listing = await git(folder, ['ls-tree', '-r', '-z', commit]);
  return [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g)].map(([, mode = '', id = '', path = '']) => {
    return { mode, id, path };
  });
}

export function isAttributesFile({ path }: TreeEntry): boolean {
  return path === '.gitattributes' || path.endsWith('/.gitattributes');
}

/** Of those that have content, in order. */
export async function sizesOf(folder: string, files: { blob: string | undefined }[]): Promise<number[]> {
  const blobs = files.flatMap(({ blob }) => blob ?? []);
  if (blobs.length === 0) return [];
  const sizes = await git(folder, ['cat-file', '--batch-check=%(objectsize)'], { input: blobs.join('\n') });
  return sizes.split('\n').map(Number);
}
