import { z } from 'zod';
import type { PollMemory } from '../../core/poll.ts';
import { keys } from '../../core/store-keys.ts';
import { parseJson } from './documents.ts';
import type { Store } from './store.ts';

const byNumber = z.record(z.number(), z.string());
export const pollSchema = z.toZod<PollMemory>()(
  z.object({
    issues: byNumber,
    pulls: byNumber,
    watched: byNumber.optional(),
    lastComment: z.number().optional(),
    pullsSince: z.string().optional(),
    names: z.array(z.string()).optional(),
  }),
);

/** A damaged one counts as none: the next poll then wakes every Issue once. */
export async function readLastPoll(
  store: Store,
  repoId: number,
  warn?: (message: string) => void,
): Promise<PollMemory> {
  const key = keys.lastPoll(repoId);
  const stored = await store.read(key);
  const memory = parseJson(stored, pollSchema);
  if (stored !== undefined && !memory) warn?.(`The stored file ${key} is damaged, and is made anew.`);
  return memory ?? { issues: {}, pulls: {} };
}
