import { isEqual } from 'es-toolkit';
import { documents, type Watch } from './document-kinds.ts';
import { readDocument, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

/** By Issue number. */
export async function readWatches(store: Store, repoId: number): Promise<[number, Watch][]> {
  const watches = (await readDocument(store, documents.watched(repoId))) ?? {};
  return Object.entries(watches).map(([number, watch]) => [Number(number), watch]);
}

/** Returns whether that changed anything. */
export async function setWatch(
  store: Store,
  repoId: number,
  number: number,
  watch: Watch | undefined,
): Promise<boolean> {
  let changed = false;
  await updateDocument(store, documents.watched(repoId), (watches) => {
    if (isEqual(watches?.[number], watch)) return watches;
    changed = true;
    const { [number]: _, ...others } = watches ?? {};
    return watch ? { ...others, [number]: watch } : others;
  });
  return changed;
}
