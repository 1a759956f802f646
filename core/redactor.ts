import { oneLine } from './wording/text.ts';

/** A shorter secret would match ordinary text, and mangle it. */
export const MIN_SECRET_LENGTH = 8;

/** Knows every secret of this process. All text that leaves the process passes through it. */
export class Redactor {
  readonly #secrets = new Set<string>();

  add(...secrets: string[]): void {
    for (const secret of secrets) if (secret.length >= MIN_SECRET_LENGTH) this.#secrets.add(secret);
  }

  remove(secret: string): void {
    this.#secrets.delete(secret);
  }

  /** Longest first, so that a secret which contains another is removed whole. */
  secrets(): string[] {
    return [...this.#secrets].sort((a, b) => b.length - a.length);
  }

  scrub(text: string): string {
    return this.secrets().reduce((clean, secret) => clean.replaceAll(secret, '[secret]'), text);
  }

  /** Scrubbed before it is cut, as a cut could leave half a secret that no search finds. */
  line(text: string, length = 600): string {
    return oneLine(this.scrub(text), length);
  }
}
