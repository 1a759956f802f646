// What comes with a message: its images, and the text of the Issues that it links.

import { hash } from 'node:crypto';
import { z } from 'zod';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { parseJson } from './documents.ts';
import type { Store } from './store.ts';

const contextSchema = z.object({
  linked: z.string(),
  images: z.array(z.object({ type: z.string(), data: z.string() })),
});

export type StoredContext = z.output<typeof contextSchema>;

/** Returns its digest, which is also its name. */
export async function saveContext(store: Store, issue: IssueKey, context: StoredContext): Promise<string> {
  const json = JSON.stringify(context);
  const digest = hash('sha256', json).slice(0, 16);
  await store.write(keys.message(issue, `context-${digest}`), json);
  return digest;
}

/** Undefined when it is damaged or gone. */
export async function readContext(store: Store, issue: IssueKey, digest: string): Promise<StoredContext | undefined> {
  const json = await store.read(keys.message(issue, `context-${digest}`));
  return json !== undefined && hash('sha256', json).startsWith(digest) ? parseJson(json, contextSchema) : undefined;
}
