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
