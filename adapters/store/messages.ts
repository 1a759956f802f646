// Texts for an agent. One that was cut short would still read well, so each has a file of checksums beside it.

import { hash } from 'node:crypto';
import { z } from 'zod';
import { DamagedFile } from '../../core/errors.ts';
import type { IssueKey } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { parseJson } from './documents.ts';
import type { Store } from './store.ts';

const checksums = z.array(z.hash('sha256'));

/** A comment can be edited while it is saved, so the checksums of its earlier texts stay. */
export async function saveMessage(store: Store, issue: IssueKey, id: string, text: string): Promise<void> {
  const known = await checksumsOf(store, issue, id);
  const checksum = hash('sha256', text);
  if (!known.includes(checksum))
    await store.write(keys.messageChecksums(issue, id), JSON.stringify([...known, checksum]));
  await store.write(keys.message(issue, id), text);
}

/** Undefined for one that was never saved. Release 0.1.0 kept no checksums. */
export async function readMessage(store: Store, issue: IssueKey, id: string): Promise<string | undefined> {
  const key = keys.message(issue, id);
  const text = await store.read(key);
  const known = await checksumsOf(store, issue, id);
  const isWhole = known.length === 0 || (text !== undefined && known.includes(hash('sha256', text)));
  if (!isWhole) throw new DamagedFile(issue, key);
  return text;
}

export async function readTask(store: Store, issue: IssueKey, id: string): Promise<string> {
  const text = await readMessage(store, issue, id);
  if (!text) throw new DamagedFile(issue, keys.message(issue, id));
  return text;
}

async function checksumsOf(store: Store, issue: IssueKey, id: string): Promise<string[]> {
  return parseJson(await store.read(keys.messageChecksums(issue, id)), checksums) ?? [];
}
