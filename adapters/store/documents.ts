import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from 'es-toolkit';
import type { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import type { Store } from './store.ts';

const MAX_CONFLICTS = 100;
const MAX_PAUSE_MS = 500;

export async function readJson<T>(store: Store, key: string): Promise<T | undefined> {
  const document = await store.readDocument(key);
  return document && parse<T>(key, document.text);
}

/** Applies `change` to the newest value. It runs again after each conflict, so it must have no other effect. */
export async function updateDocument<T>(store: Store, key: string, change: (current: T | undefined) => T): Promise<T> {
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const document = await store.readDocument(key);
    const value = change(document && parse<T>(key, document.text));
    const text: string | undefined = JSON.stringify(value);
    if (text === document?.text) return value;
    if (text === undefined) throw new Error(`The change to the document ${key} returned no value`);
    if (await store.swapDocument(key, document?.version, text)) return value;
    await sleep(Math.random() * Math.min(MAX_PAUSE_MS, 5 * 2 ** conflicts));
  }
  throw new Error(`Other writers changed the document ${key} ${MAX_CONFLICTS} times in a row`);
}

/** Undefined for a text that is missing, is not JSON or has another shape. The value is as it was written. */
export function parseJson<T>(text: string | undefined, shape: z.ZodType): T | undefined {
  const [, value] = attempt((): unknown => JSON.parse(text ?? ''));
  return shape.safeParse(value).success ? (value as T) : undefined;
}

function parse<T>(key: string, text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch (error) {
    throw new Error(`The document ${key} is not JSON: ${messageOf(error)}`);
  }
}
