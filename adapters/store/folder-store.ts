import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, rmdir, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { retry } from 'es-toolkit';
import { createDurably, saveFile, syncFolder, unless, unlessMissing } from './disk.ts';
import { BROKEN, draftDocument, readHead, swapHead } from './folder-document.ts';
import { checkKey, folderPrefix, type Store, type StoredDocument, type StoredFile } from './store.ts';

const DOCUMENT = '~document';
const DRAFTS = '~drafts';
const DRAFT_LIFETIME_MS = 24 * 60 * 60 * 1000;
/** A concurrent `remove` can take the still empty parent away. In the middle of `mkdir`, Node calls that ENOTDIR. */
const RENAME_RETRIES = {
  retries: 19,
  shouldRetry: (error: unknown) => ['ENOENT', 'ENOTDIR'].includes((error as { code?: string }).code ?? ''),
};
const NOT_EMPTY = ['ENOTEMPTY', 'EEXIST'];

export async function openFolderStore(path: string): Promise<Store> {
  const root = resolve(path);
  const drafts = join(root, DRAFTS);
  await mkdir(drafts, { recursive: true, mode: 0o700 });
  // What killed writers left behind.
  for (const name of await readdir(drafts)) {
    const draft = await unlessMissing(stat(join(drafts, name)));
    if (draft && draft.mtimeMs < Date.now() - DRAFT_LIFETIME_MS) await discard(join(drafts, name));
  }
  return new FolderStore(root);
}

function discard(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Everything is completed as a draft and then renamed into place, so readers see it whole or not at all. */
class FolderStore implements Store {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async read(key: string): Promise<string | undefined> {
    return unless(['ENOENT', 'ENOTDIR', 'EISDIR'], readFile(this.#path(key), 'utf8'));
  }

  async write(key: string, text: string): Promise<void> {
    await this.#publish(this.#path(key), (draft) => createDurably(draft, text));
  }

  async upload(key: string, path: string): Promise<void> {
    const target = this.#path(key);
    const source = await open(path);
    const copy = (draft: string): Promise<void> => createDurably(draft, source.createReadStream());
    await this.#publish(target, copy).finally(() => source.close());
  }

  async download(key: string, path: string): Promise<boolean> {
    const source = await unlessMissing(open(this.#path(key)));
    try {
      if (!source || !(await source.stat()).isFile()) return false;
      await saveFile(path, source.createReadStream());
      return true;
    } finally {
      await source?.close();
    }
  }

  async list(folder: string): Promise<StoredFile[]> {
    const files = await this.#filesBelow(folderPrefix(folder));
    return files.sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  async folders(folder: string): Promise<string[]> {
    const entries = await unlessMissing(readdir(join(this.#root, folderPrefix(folder)), { withFileTypes: true }));
    const folders = (entries ?? []).filter((entry) => entry.isDirectory() && !entry.name.includes('~'));
    return folders.map(({ name }) => name).sort();
  }

  async remove(key: string): Promise<void> {
    const path = this.#path(key);
    for (const target of [path, path + DOCUMENT]) {
      const draft = this.#draftPath();
      await unlessMissing(rename(target, draft));
      await discard(draft);
    }
    // As in a bucket, a folder exists only while something is in it.
    for (const parent of this.#parents(path)) await unless(['ENOENT', 'ENOTDIR', ...NOT_EMPTY], rmdir(parent));
  }

  async readDocument(key: string): Promise<StoredDocument | undefined> {
    return readHead(this.#path(key) + DOCUMENT);
  }

  async swapDocument(key: string, version: string | undefined, text: string): Promise<boolean> {
    const folder = this.#path(key) + DOCUMENT;
    if (version === BROKEN) {
      if ((await readHead(folder))?.version !== BROKEN) return false;
      await this.remove(key);
    } else if (version !== undefined) return swapHead(folder, version, text);
    // A rename never replaces a folder that has something in it, so only one creator wins.
    const created = this.#publish(folder, (draft) => draftDocument(draft, text)).then(() => true);
    return (await unless(NOT_EMPTY, created)) ?? false;
  }

  #path(key: string): string {
    return join(this.#root, checkKey(key));
  }

  #draftPath(): string {
    return join(this.#root, DRAFTS, randomUUID());
  }

  /** The folders between a path and the root, nearest first. */
  #parents(path: string): string[] {
    const parent = dirname(path);
    return parent === this.#root ? [] : [parent, ...this.#parents(parent)];
  }

  async #publish(path: string, fill: (draft: string) => Promise<void>): Promise<void> {
    const draft = this.#draftPath();
    try {
      await fill(draft);
      await retry(async () => {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 });
        await rename(draft, path);
      }, RENAME_RETRIES);
    } catch (error) {
      await discard(draft);
      throw error;
    }
    await Promise.all([...this.#parents(path), this.#root].map(syncFolder));
  }

  async #filesBelow(prefix: string): Promise<StoredFile[]> {
    const entries = await unlessMissing(readdir(join(this.#root, prefix), { withFileTypes: true }));
    const found = (entries ?? []).map(async (entry): Promise<StoredFile[]> => {
      if (entry.name === DRAFTS) return [];
      const name = prefix + entry.name;
      if (entry.isDirectory() && !name.endsWith(DOCUMENT)) return this.#filesBelow(`${name}/`);
      const file = await unlessMissing(stat(join(this.#root, name)));
      return file ? [{ key: name.replace(DOCUMENT, ''), modifiedAt: Math.floor(file.mtimeMs) }] : [];
    });
    return (await Promise.all(found)).flat();
  }
}
