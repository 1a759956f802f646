import { isEqual } from 'es-toolkit';
import { keys } from '../../core/store-keys.ts';
import { readJson, updateDocument } from './documents.ts';
import type { Store } from './store.ts';

/** What an Issue waits to hear of. Events about checks and pushes name a commit or a branch, never an Issue. */
export interface Watch {
  /** Absent once it is merged. */
  pull?: number;
  base?: string;
  commits: string[];
}

type Watches = Record<number, Watch>;

/** By Issue number. */
export async function readWatches(store: Store, repoId: number): Promise<[number, Watch][]> {
  const watches = (await readJson<Watches>(store, keys.watched(repoId))) ?? {};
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
  await updateDocument<Watches | undefined>(store, keys.watched(repoId), (watches) => {
    if (isEqual(watches?.[number], watch)) return watches;
    changed = true;
    const { [number]: _, ...others } = watches ?? {};
    return watch ? { ...others, [number]: watch } : others;
  });
  return changed;
}
