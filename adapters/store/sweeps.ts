import { z } from 'zod';
import { keys } from '../../core/store-keys.ts';
import type { SweepMemory } from '../../core/sweep.ts';
import { parseJson } from './documents.ts';
import type { Store } from './store.ts';

const shape = z.object({ issues: z.object(), pulls: z.object(), names: z.array(z.string()).optional() });

/** A damaged one counts as none: the next sweep then wakes every Issue once. */
export async function readSweep(store: Store, repoId: number, warn?: (message: string) => void): Promise<SweepMemory> {
  const key = keys.sweep(repoId);
  const stored = await store.read(key);
  const memory = parseJson<SweepMemory>(stored, shape);
  if (stored !== undefined && !memory) warn?.(`The stored file ${key} is damaged, and is made anew.`);
  return memory ?? { issues: {}, pulls: {} };
}
