// Reading and changing the store's JSON documents. Each is checked against its schema and returned as it was written,
// so a field that only a newer Control knows survives an update.
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from 'es-toolkit';
import { z } from 'zod';
import type { Config } from '../../config/control-schema.ts';
import { keys } from '../../core/store-keys.ts';
import type { Store } from './store.ts';

export interface Document<Value> {
  key: string;
  schema: z.ZodType<Value, Value>;
  /** The current number, for a document with a `format` field. A higher one is refused. */
  format?: number;
  /** Brings one of a lower format to the current one. Undefined means that it is damaged. */
  migrate?(older: { format: number }): unknown;
  /** For one that cannot be worked out again: a copy is kept, and this makes the document from it. */
  fromCopy?(copy: Value, config: Config): Value;
  /** What takes a damaged one's place when there is no copy. It errs towards doing less. */
  replacement(store: Store, config: Config): Value | Promise<Value>;
}

const MAX_CONFLICTS = 100;
const MAX_PAUSE_MS = 500;

const versioned = z.object({ format: z.int().positive() });

export async function readDocument<Value>(store: Store, document: Document<Value>): Promise<Value | undefined> {
  return (await load(store, document))?.value;
}

/** Applies `change` to the newest value. It runs again after each conflict, so it must have no other effect. */
export async function updateDocument<Value, Changed extends Value | undefined>(
  store: Store,
  document: Document<Value>,
  change: (current: Value | undefined) => Changed,
): Promise<Changed> {
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const stored = await load(store, document);
    const value = change(stored?.value);
    if (JSON.stringify(value) === stored?.text || (await swap(store, document, stored?.version, value))) return value;
    await sleep(Math.random() * Math.min(MAX_PAUSE_MS, 5 * 2 ** conflicts));
  }
  throw new Error(`Other writers changed the document ${document.key} ${MAX_CONFLICTS} times in a row`);
}

/** For a plain file. Undefined for a text that is missing, is not JSON or does not fit the schema. */
export function parseJson<Value>(text: string | undefined, schema: z.ZodType<Value, Value>): Value | undefined {
  const json = jsonOf(text);
  return z.validate(schema, json) ? json : undefined;
}

/** Repairs a document that is damaged, or that is missing and has a copy. */
async function load<Value>(
  store: Store,
  document: Document<Value>,
): Promise<{ value: Value; text: string; version: string } | undefined> {
  const { key, fromCopy, replacement } = document;
  for (;;) {
    const stored = await store.readDocument(key);
    const value = decode(document, stored?.text);
    if (stored && value !== undefined) return { ...stored, value };
    const copy = fromCopy && store.repair && decode(document, await store.read(keys.copy(key)));
    if (!stored && !copy) return undefined;
    if (!store.repair) throw new Error(`The document ${key} is damaged.`);

    const repaired = copy ? fromCopy(copy, store.repair.config) : await replacement(store, store.repair.config);
    if (stored) await store.write(keys.damaged(key), stored.text);
    // Should this fail, another writer has made the document or repaired it.
    if (!(await swap(store, document, stored?.version, repaired))) continue;
    const what = stored ? `was damaged (what was left is in ${keys.damaged(key)})` : 'was missing';
    store.repair.warn(`The stored file ${key} ${what}. It has been ${copy ? 'restored from its copy' : 'replaced'}.`);
  }
}

/** Undefined for a missing or damaged text. Another format is not damage, so it is migrated or throws. */
function decode<Value>(document: Document<Value>, text: string | undefined): Value | undefined {
  const { key, schema, format, migrate } = document;
  const json = jsonOf(text);
  if (!format || !z.validate(versioned, json) || json.format === format)
    return z.validate(schema, json) ? json : undefined;
  const found = `The stored file ${key} has format ${json.format}`;
  if (json.format > format) throw new Error(`${found}, from a newer Control. Upgrade this one.`);
  if (!migrate) throw new Error(`${found}, which is too old for this Control to read.`);
  const migrated = migrate(json);
  if (migrated === undefined) return undefined;
  assertValid(document, migrated);
  return migrated;
}

async function swap<Value>(
  store: Store,
  document: Document<Value>,
  version: string | undefined,
  value: Value | undefined,
): Promise<boolean> {
  assertValid(document, value);
  const { key, fromCopy } = document;
  const text = JSON.stringify(value);
  if (!(await store.swapDocument(key, version, text))) return false;
  // The change stands, so a failure here must not make its caller repeat it.
  const warn = (error: unknown): void => store.repair?.warn(`Cannot write the copy of ${key}: ${String(error)}`);
  if (fromCopy) await store.write(keys.copy(key), text).catch(warn);
  return true;
}

/** Once stored, such a value would be taken for damage and replaced. */
function assertValid<Value>({ key, schema }: Document<Value>, value: unknown): asserts value is Value {
  const { error } = schema.safeParse(value);
  if (error) throw new Error(`The new value of the document ${key} is not valid: ${z.prettifyError(error)}`);
}

function jsonOf(text: string | undefined): unknown {
  return attempt((): unknown => JSON.parse(text ?? ''))[1] ?? undefined;
}
