import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { unlessMissing } from '../store/disk.ts';
import { parseJson } from '../store/documents.ts';
import type { HostFolder } from '../store/host-folder.ts';
import { InstallCopies } from './install-copies.ts';

const SIZE_FILE = 'kilobytes';
const kilobytes = z.int().nonnegative();

/** The results of `install` on this host, each under a digest of all that it could depend on. No sandbox sees them. */
export class InstallCache {
  readonly #host: HostFolder;
  readonly #folder: string;
  readonly #limitKb: number;
  readonly #copies: InstallCopies;
  readonly #users = new Map<string, number>();

  constructor(host: HostFolder, limitMb: number) {
    this.#host = host;
    this.#copies = new InstallCopies(host);
    this.#folder = join(host.path, 'installs');
    this.#limitKb = limitMb * 1024;
  }

  has(digest: string): boolean {
    return existsSync(join(this.#folder, digest));
  }

  hasSpare(digest: string): boolean {
    return this.#copies.hasSpare(join(this.#folder, digest));
  }

  /**
   * Gives `target` a private copy of the result. If there is none yet, `install` makes it in the folder that it is
   * given, while others who need the same wait. Should that fail, `target` gets nothing.
   */
  async copy(
    digest: string,
    target: string,
    signal: AbortSignal,
    install: (draft: string) => Promise<boolean>,
  ): Promise<void> {
    const entry = join(this.#folder, digest);
    let isNew = false;
    this.#users.set(digest, (this.#users.get(digest) ?? 0) + 1);
    try {
      const isGiven = await this.#host.exclusivelyUnless(signal, `install-${digest}`, async () => {
        // A spare was checked when it was made, so nobody need wait for the walk.
        if (this.hasSpare(digest)) return this.#copies.give(entry, target, signal).then(() => true);
        if (this.has(digest) && (await isAltered(entry))) await this.#discard(digest);
        if (!this.has(digest)) isNew = await this.#host.withScratch((scratch) => this.#make(entry, scratch, install));
        return false;
      });
      if (!this.has(digest)) return;
      await utimes(entry, new Date(), new Date());
      if (!isGiven) await this.#copies.give(entry, target, signal);
    } finally {
      const others = (this.#users.get(digest) ?? 1) - 1;
      if (others > 0) this.#users.set(digest, others);
      else this.#users.delete(digest);
      if (isNew) await this.trim();
    }
  }

  /** Starts on the next copy of an install. It slows other work on the disk, so the caller says when. */
  prepareSpare(digest: string): void {
    if (this.has(digest)) this.#copies.prepareSpare(join(this.#folder, digest), isAltered);
  }

  /** Ends the copying that nobody waits for. */
  close(): void {
    this.#copies.dropSpare();
  }

  /** Removes the least recently used until the rest fit, and any that were last used before `before`. */
  async trim(before = 0): Promise<void> {
    const entries = [];
    for (const digest of (await unlessMissing(readdir(this.#folder))) ?? []) {
      const entry = join(this.#folder, digest);
      const usedAt = (await unlessMissing(stat(entry)))?.mtimeMs ?? 0;
      // One whose size is not known fits nowhere, and is removed.
      const size = parseJson(await unlessMissing(readFile(join(entry, SIZE_FILE), 'utf8')), kilobytes) ?? Infinity;
      entries.push({ digest, usedAt, size });
    }
    let room = this.#limitKb;
    for (const { digest, usedAt, size } of entries.sort((a, b) => b.usedAt - a.usedAt)) {
      if (size <= room && usedAt >= before) room -= size;
      else await this.#remove(digest);
    }
  }

  /** An entry appears whole, by one rename, after its files have reached the disk. */
  async #make(entry: string, scratch: string, install: (draft: string) => Promise<boolean>): Promise<boolean> {
    const draft = join(scratch, 'install');
    if (!(await install(draft))) return false;
    await execa('chmod', ['-R', 'u+rX', '--', draft]);
    const [{ stdout }] = await Promise.all([execa('du', ['-sk', '--', draft]), execa('sync', ['-f', draft])]);
    await writeFile(join(draft, SIZE_FILE), String(Number.parseInt(stdout, 10)), { flush: true });
    await mkdir(this.#folder, { recursive: true });
    await rename(draft, entry);
    return true;
  }

  /** It leaves by one rename too, so that a crash cannot leave half of it. */
  async #remove(digest: string): Promise<void> {
    if (this.#users.has(digest)) return;
    await this.#host.exclusively(`install-${digest}`, async () => {
      if (!this.#users.has(digest)) await this.#discard(digest);
    });
  }

  #discard(digest: string): Promise<void> {
    const entry = join(this.#folder, digest);
    this.#copies.dropSpare(entry);
    return this.#host.discard(entry);
  }
}

/** Nothing of Control's writes in an entry after its size, so a later change is damage. */
async function isAltered(entry: string): Promise<boolean> {
  const args = ['tree', 'home', '-cnewer', SIZE_FILE, '-print', '-quit'];
  const { failed, stdout } = await execa('find', args, { cwd: entry, reject: false });
  return failed || stdout !== '';
}
