import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import type { Redactor } from '../../core/redactor.ts';
import { printable } from '../../core/wording/text.ts';
import { Tail } from '../sandbox/run-command.ts';

const MAX_LOG_BYTES = 16 * 1024;
const MAX_LINE = 64 * 1024;
/** Of a line that is too long to wait for, this much is held back, so that no secret is cut in two. */
const HELD_BACK = 4096;

/** Colours go first: they can stand in the middle of a secret. */
export function cleanOutput(text: string, redactor: Redactor): string {
  return redactor.scrub(printable(stripVTControlCharacters(text)));
}

/** A command's output as plain text with no secret in it. It is cleaned line by line, and only then cut. */
export class CommandLog {
  readonly #redactor: Redactor;
  readonly #onText: ((text: string) => void) | undefined;
  readonly #decoder = new StringDecoder();
  readonly #tail = new Tail(MAX_LOG_BYTES);
  #pending = '';

  constructor(redactor: Redactor, onText?: (text: string) => void) {
    this.#redactor = redactor;
    this.#onText = onText;
  }

  add(chunk: Buffer | string): void {
    const text = this.#pending + this.#decoder.write(chunk);
    const lineEnd = text.lastIndexOf('\n') + 1;
    this.#pending = text.slice(lineEnd);
    this.#emit(cleanOutput(text.slice(0, lineEnd), this.#redactor));
    if (this.#pending.length <= MAX_LINE) return;
    const clean = cleanOutput(this.#pending, this.#redactor);
    this.#pending = clean.slice(-HELD_BACK);
    this.#emit(clean.slice(0, -HELD_BACK));
  }

  /** Returns the end of the output. */
  end(): string {
    this.#emit(cleanOutput(this.#pending + this.#decoder.end(), this.#redactor));
    this.#pending = '';
    return this.#tail.text();
  }

  #emit(text: string): void {
    if (!text) return;
    this.#tail.add(Buffer.from(text));
    this.#onText?.(text);
  }
}
