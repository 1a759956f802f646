import { git, gitBytes } from './git.ts';

export const GITLINK = '160000';

const MAX_TEXT_BYTES = 1024 * 1024;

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

/** Their contents, in order. */
export async function readBlobs(folder: string, blobs: string[]): Promise<Buffer[]> {
  if (blobs.length === 0) return [];
  const all = await gitBytes(folder, ['cat-file', '--batch=%(objectsize)'], blobs.join('\n'));
  let offset = 0;
  return blobs.map(() => {
    const start = all.indexOf('\n', offset) + 1;
    const content = all.subarray(start, start + Number(all.toString('ascii', offset, start)));
    offset = start + content.length + 1;
    return content;
  });
}

/** By their ids. Those too large to have been written by hand are left out, and so are submodules' commits. */
export async function readTexts(folder: string, blobs: string[]): Promise<Map<string, string>> {
  const sizes = await sizesOf(
    folder,
    blobs.map((blob) => ({ blob })),
  );
  const small = blobs.filter((_, index) => Number(sizes[index]) <= MAX_TEXT_BYTES);
  const contents = await readBlobs(folder, small);
  return new Map(small.map((blob, index) => [blob, String(contents[index])]));
}
