import { randomUUID } from 'node:crypto';
import type { Store } from './store.ts';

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
