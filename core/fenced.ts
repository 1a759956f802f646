export interface Fenced {
  content: string;
  /** The text without the block. */
  rest: string;
}

const OPENING = /^ {0,3}(`{3,}|~{3,}(?!~))([^`]*)$/;

/**
 * The fenced blocks of one kind in Markdown: those with that info string, or YAML ones that open with it as a comment.
 * One inside another block or an HTML comment is an example, not an instruction.
 */
export function findFenced(markdown: string, kind: string): Fenced[] {
  const lines = markdown.split(/\r\n?|\n/);
  const found: Fenced[] = [];
  for (let at = 0; at < lines.length; at++) {
    const endOf = (isEnd: (line: string) => boolean, from: number): number => {
      const end = lines.findIndex((line, index) => index >= from && isEnd(line));
      return end < 0 ? lines.length : end;
    };
    const [, fence, info = ''] = OPENING.exec(lines[at] ?? '') ?? [];
    if (!fence) {
      if (/^ {0,3}<!--/.test(lines[at] ?? '')) at = endOf((line) => line.includes('-->'), at);
      continue;
    }
    const closing = new RegExp(`^ {0,3}${fence}${fence[0]}*\\s*$`);
    const end = endOf((line) => closing.test(line), at + 1);
    const words = info.trim().toLowerCase().split(/\s+/);
    const isNamedInside = /^(ya?ml)?$/.test(words[0] ?? '') && lines[at + 1]?.replace(/\s/g, '') === `#${kind}`;
    if (words.includes(kind) || isNamedInside)
      found.push({ content: lines.slice(at + 1, end).join('\n'), rest: lines.toSpliced(at, end - at + 1).join('\n') });
    at = end;
  }
  return found;
}
