import { basename } from 'node:path';
import type { Config } from '../../config/control-schema.ts';
import { keys } from '../../core/store-keys.ts';
import { kindOf } from './document-kinds.ts';
import { parseJson } from './documents.ts';
import type { Store, StoredDocument, StoredFile } from './store.ts';

/** Keeps a copy of each document that cannot be worked out again, and replaces a damaged document as it is read. */
export class RepairingStore implements Store {
  readonly #store: Store;
  readonly #config: Config;
  readonly #warn: (message: string) => void;

  constructor(store: Store, config: Config, warn: (message: string) => void) {
    this.#store = store;
    this.#config = config;
    this.#warn = warn;
  }

  read = (key: string): Promise<string | undefined> => this.#store.read(key);
  write = (key: string, text: string): Promise<void> => this.#store.write(key, text);
  upload = (key: string, path: string): Promise<void> => this.#store.upload(key, path);
  download = (key: string, path: string): Promise<boolean> => this.#store.download(key, path);
  list = (folder: string): Promise<StoredFile[]> => this.#store.list(folder);
  folders = (folder: string): Promise<string[]> => this.#store.folders(folder);

  /** The copy goes first, or the document would seem lost. */
  async remove(key: string): Promise<void> {
    if (kindOf(key).fromCopy) await this.#store.remove(keys.copy(key));
    await this.#store.remove(key);
  }

  async readDocument(key: string): Promise<StoredDocument | undefined> {
    const { shape, fromCopy, replacement } = kindOf(key);
    for (;;) {
      const document = await this.#store.readDocument(key);
      if (document && parseJson(document.text, shape) !== undefined) return document;
      const copy = fromCopy && parseJson(await this.#store.read(keys.copy(key)), shape);
      if (!document && !copy) return undefined;

      const value = copy
        ? fromCopy(copy as never)
        : await replacement({ store: this, config: this.#config, name: basename(key) });
      if (document) await this.#store.write(keys.damaged(key), document.text);
      // Should this fail, another writer has made the document or repaired it.
      if (!(await this.swapDocument(key, document?.version, JSON.stringify(value)))) continue;
      const what = document ? `was damaged (what was left is in ${keys.damaged(key)})` : 'was missing';
      this.#warn(`The stored file ${key} ${what}. It has been ${copy ? 'restored from its copy' : 'replaced'}.`);
    }
  }

  async swapDocument(key: string, version: string | undefined, text: string): Promise<boolean> {
    if (!(await this.#store.swapDocument(key, version, text))) return false;
    // The change stands, so a failure here must not make its caller repeat it.
    if (kindOf(key).fromCopy) {
      await this.#store
        .write(keys.copy(key), text)
        .catch((error: unknown) => this.#warn(`Cannot write the copy of ${key}: ${String(error)}`));
    }
    return true;
  }
}
