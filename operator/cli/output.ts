import { stripVTControlCharacters, styleText } from 'node:util';
import { formatDollars, printable } from '../../core/wording/text.ts';

export type Style = Parameters<typeof styleText>[0];

/** Makes anybody's text safe for a terminal, and colours it only on one. */
export function paint(text: string, style: Style = 'none'): string {
  // Unicode direction marks could make a command read as another.
  return styleText(style, printable(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, ' '));
}

/** Every line must have passed through `paint`. */
export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

/** JSON leaves DEL and the C1 controls as they are, and terminals obey those. */
export function printJson(value: unknown): void {
  const escaped = (character: string): string => `\\u00${character.charCodeAt(0).toString(16)}`;
  printLines([JSON.stringify(value).replace(/[\u007f-\u009f]/g, escaped)]);
}

export function warn(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

/** Aligns cells, which may be coloured. The last column is left as long as it is. */
export function table(rows: string[][]): string[] {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => width(row[column]))));
  return rows.map((row) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - width(cell)))
      .join('  ')
      .trimEnd(),
  );
}

export function headings(...names: string[]): string[] {
  return names.map((name) => paint(name, 'bold'));
}

/** Names with their values, leaving out those that have none. */
export function fieldList(fields: [name: string, value: string | null | undefined | false][]): string[] {
  return table(fields.flatMap(([name, value]) => (value ? [[paint(`  ${name}`, 'dim'), paint(value)]] : [])));
}

export function dollars(cost: number | null): string {
  return cost === null ? '-' : formatDollars(cost);
}

export function indented(text: string, by = 2): string {
  return paint(text.trimEnd()).replace(/^(?=.)/gm, ' '.repeat(by));
}
