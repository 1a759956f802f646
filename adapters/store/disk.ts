import { randomUUID } from 'node:crypto';
import { open, rename, rm, writeFile } from 'node:fs/promises';

/** The result, or undefined when the call fails with one of these error codes. */
export async function unless<T>(codes: string[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

export function unlessMissing<T>(call: Promise<T>): Promise<T | undefined> {
  return unless(['ENOENT', 'ENOTDIR'], call);
}

export async function createDurably(path: string, content: string | AsyncIterable<Uint8Array>): Promise<void> {
  await writeFile(path, content, { flag: 'wx', mode: 0o600, flush: true });
}

/** Makes the names in a folder survive a power cut. A folder that was removed meanwhile has none to keep. */
export async function syncFolder(path: string): Promise<void> {
  const folder = await unlessMissing(open(path));
  await folder?.sync().finally(() => folder.close());
}

/** A download that breaks off leaves nothing at `path`. */
export async function saveFile(path: string, content: AsyncIterable<Uint8Array>): Promise<void> {
  const partial = `${path}.${randomUUID()}.partial`;
  try {
    await writeFile(partial, content, { flag: 'wx', mode: 0o600 });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}
