// A document on disk is a folder of immutable `text-<version>` files and one `head-<version>` marker. Renaming the
// marker is the compare-and-swap: it fails once the old name is gone. No lock is held, so a frozen or killed writer
// holds nobody up.

import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createDurably, syncFolder, unlessMissing } from './disk.ts';
import type { StoredDocument } from './store.ts';

const HEAD = 'head-';
const TEXT = 'text-';
/** The version of a document that has lost its marker or its text. */
export const BROKEN = 'broken';
const LOOKS_BEFORE_DAMAGED = 10;

/** Fills a folder that nobody else can see yet. */
export async function draftDocument(folder: string, text: string): Promise<void> {
  const version = randomUUID();
  await mkdir(folder, { mode: 0o700 });
  await createDurably(join(folder, TEXT + version), text);
  await createDurably(join(folder, HEAD + version), '');
  await syncFolder(folder);
}

export async function readHead(folder: string): Promise<StoredDocument | undefined> {
  let lastSeen = '';
  let unchanged = 0;
  // A swap can land during the listing, or between it and the read. Only a folder that stays unreadable is damaged.
  while (unchanged < LOOKS_BEFORE_DAMAGED) {
    const names = await unlessMissing(readdir(folder));
    if (!names) return undefined;
    const version = names.find((name) => name.startsWith(HEAD))?.slice(HEAD.length);
    if (version) {
      const text = await unlessMissing(readFile(join(folder, TEXT + version), 'utf8'));
      if (text !== undefined) return { text, version };
    }
    unchanged = names.join() === lastSeen ? unchanged + 1 : 0;
    lastSeen = names.join();
  }
  return { text: '', version: BROKEN };
}

export async function swapHead(folder: string, version: string, text: string): Promise<boolean> {
  const before = await unlessMissing(readdir(folder));
  if (!/^[\w-]+$/.test(version) || !before) return false;

  const next = randomUUID();
  const swap = async (): Promise<true> => {
    await createDurably(join(folder, TEXT + next), text);
    await syncFolder(folder);
    await rename(join(folder, HEAD + version), join(folder, HEAD + next));
    return true;
  };
  if (!(await unlessMissing(swap()))) {
    await rm(join(folder, TEXT + next), { force: true });
    return false;
  }
  await syncFolder(folder);

  // Any text listed before the swap builds on a version that is now gone, so it can never become the head.
  const superseded = before.filter((name) => name.startsWith(TEXT));
  await Promise.all(superseded.map((name) => rm(join(folder, name), { force: true })));
  return true;
}
