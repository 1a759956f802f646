interface PatchLine {
  text: string;
  /** Its number in the old file and in the new. On a side that lacks it, the number of the line before. */
  before: number;
  after: number;
}

function numberLines(patch: string): PatchLine[] {
  let [before, after] = [0, 0];
  return patch.split('\n').map((text) => {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [before, after] = [Number(header[1]) - 1, Number(header[2]) - 1];
    if (/^[ -]/.test(text)) before += 1;
    if (/^[ +]/.test(text)) after += 1;
    return { text, before, after };
  });
}

/** The hunk that holds a line of the new file, cut off at that line. The last hunk if none holds it. */
export function hunkUpTo(patch: string, line: number): string {
  const lines = numberLines(patch);
  const end = lines.findIndex(({ text, after }) => after === line && /^[ +]/.test(text));
  const texts = lines.slice(0, end < 0 ? undefined : end + 1).map(({ text }) => text);
  return texts.slice(texts.findLastIndex((text) => text.startsWith('@@'))).join('\n');
}

/** Where a line of the old file is in the new one, or null if it was changed or removed. */
export function followLine(patch: string, line: number): number | null {
  const last = numberLines(patch).findLast(({ text, before }) => before <= line && /^[ -]/.test(text));
  if (!last) return line;
  return last.before === line && last.text.startsWith('-') ? null : line + last.after - last.before;
}
