import { randomUUID } from 'node:crypto';
import type { Config } from '../../config/control-schema.ts';

export interface StoredFile {
  key: string;
  modifiedAt: number;
}

export interface StoredDocument {
  text: string;
  version: string;
}

/**
 * What every host shares. Keys are paths with `/`. A write is whole or absent, whenever the writer dies.
 * Files are overwritten freely; documents change only by compare-and-swap. A key is one or the other.
 */
export interface Store {
  /** Without it, a damaged document is an error. */
  repair?: { config: Config; warn(message: string): void };
  read(key: string): Promise<string | undefined>;
  write(key: string, text: string): Promise<void>;
  upload(key: string, path: string): Promise<void>;
  /** False when there is no such file. */
  download(key: string, path: string): Promise<boolean>;
  /** The files below a folder, at any depth, in key order. */
  list(folder: string): Promise<StoredFile[]>;
  /** The names of the folders directly below a folder. */
  folders(folder: string): Promise<string[]>;
  /** Removes a file, or a folder with all below it. */
  remove(key: string): Promise<void>;
  readDocument(key: string): Promise<StoredDocument | undefined>;
  /** False when the document is no longer at `version`. An undefined version means that it must not exist. */
  swapDocument(key: string, version: string | undefined, text: string): Promise<boolean>;
}

export type S3Location = NonNullable<Config['store']['s3']> & {
  credentials?: { accessKeyId: string; secretAccessKey: string };
};
export type StoreLocation = { path: string } | { s3: S3Location };

const MAX_NAME_BYTES = 200;

/** A key that means the same, and stays inside the store, in a folder and in a bucket. `~` marks the store's own names. */
export function checkKey(key: string): string {
  for (const name of key.split('/')) {
    if (['', '.', '..'].includes(name) || /[~\\\p{Cc}]/u.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES) {
      throw new Error(
        `Invalid store key ${JSON.stringify(key)}: each part needs 1 to ${MAX_NAME_BYTES} bytes, ` +
          'is neither "." nor "..", and holds no "~", backslash or control character',
      );
    }
  }
  return key;
}

/** What the keys below a folder start with. The empty folder is the whole store. */
export function folderPrefix(folder: string): string {
  return folder === '' ? '' : `${checkKey(folder.replace(/\/$/, ''))}/`;
}

/** Some servers accept the headers and ignore them, so only trying tells. */
export async function enforcesConditions(store: Store): Promise<boolean> {
  const key = `probe-${randomUUID()}`;
  if (!(await store.swapDocument(key, undefined, 'first'))) return false;
  try {
    const version = (await store.readDocument(key))?.version;
    return (
      !(await store.swapDocument(key, undefined, 'created twice')) &&
      (await store.swapDocument(key, version, 'second')) &&
      !(await store.swapDocument(key, version, 'stale'))
    );
  } finally {
    await store.remove(key);
  }
}
