const MAX_FILES = 3000;
export const MAX_DIFF_CHARACTERS = 2_000_000;

export interface FilePatch {
  path: string;
  text: string;
  /** The diff does not have its content: it is binary, in Git LFS or a submodule. */
  isOpaque: boolean;
}

export interface FileDiff {
  path: string;
  added: number;
  removed: number;
  /** As git prints it. Null when it did not fit. */
  patch: string | null;
}

export interface Diff {
  files: FileDiff[];
  /** More than are listed, for a change past the limit. */
  total: number;
}

/** Whole files only, in their order. One long file must not push the others out of sight. */
export function smallestThatFit<Patch extends { text: string }>(
  patches: Patch[],
  room: number,
  sizeOf: (text: string) => number,
): Patch[] {
  let left = room;
  const fitting = new Set(
    patches
      .toSorted((a, b) => a.text.length - b.text.length)
      .filter(({ text }) => {
        left -= sizeOf(text);
        return left >= 0;
      }),
  );
  return patches.filter((patch) => fitting.has(patch));
}

export function diffOf(patches: Pick<FilePatch, 'path' | 'text'>[]): Diff {
  const listed = patches.slice(0, MAX_FILES);
  const fitting = new Set(smallestThatFit(listed, MAX_DIFF_CHARACTERS, (text) => text.length));
  const files = listed.map((file) => {
    const { path, text } = file;
    const start = text.indexOf('\n@@');
    const count = (lines: RegExp): number => (start < 0 ? 0 : (text.slice(start).match(lines)?.length ?? 0));
    return { path, added: count(/\n\+/g), removed: count(/\n-/g), patch: fitting.has(file) ? text : null };
  });
  return { files, total: patches.length };
}
