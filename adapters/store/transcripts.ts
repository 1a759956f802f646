import { z } from 'zod';
import { parseJson } from './documents.ts';
import type { Store } from './store.ts';

export const logEvent = z.object({
  at: z.string(),
  session: z.number(),
  type: z.enum(['prompt', 'message', 'command', 'output']),
  text: z.string(),
  exitCode: z.number().optional(),
});
export type LogEvent = z.output<typeof logEvent>;

/** One chunk of a transcript. A damaged line becomes an event that says so. */
export async function readEvents(store: Store, key: string): Promise<LogEvent[]> {
  const text = `(Something is missing here: the stored file ${key} is damaged.)`;
  const lost: LogEvent = { at: new Date(0).toISOString(), session: 0, type: 'output', text };
  const lines = (await store.read(key))?.split('\n').filter(Boolean) ?? [];
  return lines.map((line) => parseJson(line, logEvent) ?? lost);
}
