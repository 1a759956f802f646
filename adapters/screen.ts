import { createInterface } from 'node:readline';
import { styleText } from 'node:util';
import { clip, plural, printable } from '../core/wording/text.ts';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'none';

const LABEL_WIDTH = 11;
const MARGIN = ' '.repeat(LABEL_WIDTH);
const LONGEST_LINE = 160;

/** One output stream. All text passes through `printable`, so the only escapes written are this class's colours. */
export class Screen {
  readonly #stream: NodeJS.WriteStream;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  line(text = '', style: Style = 'none'): void {
    this.#stream.write(`${this.#paint(style, text)}\n`);
  }

  heading(text: string): void {
    this.line(`\n${text}`, 'bold');
  }

  /** A label in the margin, and text beside it. */
  step(label: string, text: string, style: Style = 'cyan'): void {
    const beside = printable(text).trim().replaceAll('\n', `\n${MARGIN}`);
    this.#stream.write(`${this.#paint(style, label.padEnd(LABEL_WIDTH - 1))} ${beside}\n`);
  }

  /** Text under a step, cut to its first or last `most` lines. */
  detail(
    text: string,
    style: Style,
    { most = 12, keep = 'first' }: { most?: number; keep?: 'first' | 'last' } = {},
  ): void {
    if (!text.trim()) return;
    const lines = text.trimEnd().split('\n');
    const cut = lines.length > most ? [`… ${plural(lines.length - most, 'more line')}`] : [];
    const shown = keep === 'first' ? [...lines.slice(0, most), ...cut] : [...cut, ...lines.slice(-most)];
    for (const line of shown) this.line(`${MARGIN}${clip(line, LONGEST_LINE)}`.trimEnd(), style);
  }

  /** A line typed at the terminal. Empty when there is no terminal, or nothing was typed. */
  async ask(label: string, signal: AbortSignal): Promise<string> {
    if (!process.stdin.isTTY || !this.#stream.isTTY) return '';
    this.#stream.write(`${this.#paint('yellow', label.padEnd(LABEL_WIDTH - 1))} `);
    // Outside raw mode, Ctrl-C stays a signal.
    const typed = createInterface({ input: process.stdin, terminal: false, signal });
    for await (const line of typed) return line.trim();
    signal.throwIfAborted();
    return '';
  }

  #paint(style: Style, text: string): string {
    return style === 'none' ? printable(text) : styleText(style, printable(text), { stream: this.#stream });
  }
}
