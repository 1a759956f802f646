import type { FilePatch } from './wording/push-approval.ts';

const MAX_FILES = 3000;
export const MAX_DIFF_CHARACTERS = 2_000_000;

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

/** Whole files only, and the smallest first, so that a long one cannot push the others out of sight. */
export function diffOf(patches: Pick<FilePatch, 'path' | 'text'>[]): Diff {
  const listed = patches.slice(0, MAX_FILES);
  let room = MAX_DIFF_CHARACTERS;
  const tooLong = new Set(
    listed
      .toSorted((a, b) => a.text.length - b.text.length)
      .filter(({ text }) => {
        room -= text.length;
        return room < 0;
      }),
  );
  const files = listed.map((file) => {
    const { path, text } = file;
    const start = text.indexOf('\n@@');
    const count = (lines: RegExp): number => (start < 0 ? 0 : (text.slice(start).match(lines)?.length ?? 0));
    return { path, added: count(/\n\+/g), removed: count(/\n-/g), patch: tooLong.has(file) ? null : text };
  });
  return { files, total: patches.length };
}
