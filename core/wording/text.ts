export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function formatDollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
  ['s', 1000],
] as const;

export function formatDuration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0) ?? ['ms', 1];
  return `${ms / size}${unit}`;
}

/** The largest that it has a whole one of, or else seconds. */
export function unitFor(ms: number): readonly [name: string, ms: number] {
  return UNITS.find(([, size]) => ms >= size) ?? ['s', 1000];
}

export function formatTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).toWellFormed()}…`;
}

export function clipStart(text: string, length: number): string {
  return text.length <= length ? text : `…${text.slice(1 - length).toWellFormed()}`;
}

/** Drops colour codes and every other control character but newline and tab. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what this removes
  return text.replace(/\u001b\[[0-9;?]*[A-Za-z]|\r(?=\n)/g, '').replace(/[^\P{Cc}\n\t]/gu, ' ');
}

export function oneLine(text: string, length: number): string {
  return clip(printable(text).replace(/\s+/g, ' ').trim(), length);
}

export function listSome(items: string[], most: number, total = items.length): string {
  const rest = total - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}

/** A Markdown list of the lines that are there. */
export function bullets(lines: (string | false | null | undefined)[]): string {
  return lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n');
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}
