import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { HostFolder } from '../store/host-folder.ts';

const PARTS = ['tree', 'home'];

interface Copy {
  source: string;
  stop: AbortController;
  /** Resolves to its folder. */
  made: Promise<string>;
  /** It is whole, and its source was undamaged when it was finished. */
  isChecked?: boolean;
}

/** Hands out private copies of kept installs. Copying one takes seconds, so the next is made while nobody waits. */
export class InstallCopies {
  readonly #host: HostFolder;
  #spare: Copy | undefined;

  constructor(host: HostFolder) {
    this.#host = host;
  }

  /** Moves a copy of `source` into `target`. */
  async give(source: string, target: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const spare = this.#spare?.source === source ? this.#spare : undefined;
    if (spare) this.#spare = undefined;
    const copy = spare ?? this.#start(source);
    const stop = (): void => copy.stop.abort();
    signal.addEventListener('abort', stop);
    const folder = await copy.made.finally(() => signal.removeEventListener('abort', stop));
    await mkdir(target, { recursive: true });
    for (const part of PARTS) await rename(join(folder, part), join(target, part));
    await this.#host.discard(folder);
  }

  hasSpare(source: string): boolean {
    return this.#spare?.source === source && this.#spare.isChecked === true;
  }

  /** There is one spare, of the install that was used last. */
  prepareSpare(source: string, isDamaged: (source: string) => Promise<boolean>): void {
    if (this.#spare?.source === source) return;
    this.dropSpare();
    const spare = this.#start(source);
    this.#spare = spare;
    spare.made.then(
      async () => {
        spare.isChecked = !(await isDamaged(source));
      },
      // Whoever needs it next makes a copy, and meets the same fault if it lasts.
      () => this.#spare === spare && this.dropSpare(),
    );
  }

  /** With `source`, only if it is a copy of that. */
  dropSpare(source?: string): void {
    const spare = this.#spare;
    if (!spare || (source && spare.source !== source)) return;
    this.#spare = undefined;
    spare.stop.abort();
    spare.made.then((folder) => this.#host.discard(folder)).catch(() => {});
  }

  #start(source: string): Copy {
    const stop = new AbortController();
    return { source, stop, made: this.#copy(source, stop.signal) };
  }

  async #copy(source: string, cancelSignal: AbortSignal): Promise<string> {
    const folder = await mkdtemp(join(this.#host.copies, 'install-'));
    try {
      // In one call, so that files which pnpm or conda linked between the home and the tree stay one file.
      await execa('cp', ['-a', '--reflink=auto', '--', ...PARTS.map((part) => join(source, part)), folder], {
        cancelSignal,
      });
      return folder;
    } catch (error) {
      await this.#host.discard(folder);
      throw error;
    }
  }
}
