import { z } from 'zod';
import { parseJson } from './documents.ts';
import { number, text } from './fields.ts';
import type { Store } from './store.ts';

export const fileDiffSchema = z.object({
  path: text,
  added: number,
  removed: number,
  patch: text.nullable().describe('as git prints it; null when it is too long'),
});

/** Written where the commits are, so that a process with no mirror can show the change. */
const storedDiff = z.object({
  at: text,
  round: number,
  /** The newest attempt whose work it has. */
  attempt: number,
  /** The commit that it is compared with. */
  from: text,
  /** Absent for a workspace's. */
  sha: text.optional(),
  files: z.array(fileDiffSchema),
  total: number,
});

export type StoredDiff = z.output<typeof storedDiff>;

export function saveDiff(store: Store, key: string, diff: StoredDiff): Promise<void> {
  return store.write(key, JSON.stringify(diff));
}

export async function readDiff(store: Store, key: string): Promise<StoredDiff | undefined> {
  return parseJson(await store.read(key), storedDiff);
}
