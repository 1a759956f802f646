import type { Nodes } from 'mdast';

export interface Span {
  start: number;
  end: number;
}

/** Replaces a span of the source. Without `text`, it removes it. */
export interface Edit extends Span {
  text?: string;
}

export function spanOf({ position }: Nodes): Span {
  return { start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 };
}

/** An edit for each match in the span. */
export function editMatches(source: string, span: Span, pattern: RegExp, replace: (match: string) => string): Edit[] {
  return [...source.slice(span.start, span.end).matchAll(pattern)].flatMap(({ 0: match, index }) => {
    const [start, text] = [span.start + index, replace(match)];
    return text === match ? [] : { start, end: start + match.length, text };
  });
}

/** Of edits that overlap, the outer one counts, and what the other covers beyond it is removed. */
export function applyEdits(source: string, edits: Edit[]): string {
  let [result, cursor] = ['', 0];
  for (const { start, end, text = '' } of edits.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= cursor) result += source.slice(cursor, start) + text;
    cursor = Math.max(cursor, end);
  }
  return result + source.slice(cursor);
}
