import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readDocument, updateDocument } from '../../adapters/store/documents.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { anyDocument } from './any-document.ts';
import { storeContract } from './store-contract.ts';

const root = mkdtempSync(join(tmpdir(), 'folder-store-'));
afterAll(() => rm(root, { recursive: true }));

async function newStore() {
  const path = join(root, randomUUID());
  return { path, store: await openStore({ path }) };
}

describe('the contract', () => storeContract(() => ({ path: join(root, randomUUID()) })));

test('only the owner can read anything in the store', async () => {
  const { path, store } = await newStore();
  await writeFile(join(root, 'public'), 'x', { mode: 0o644 });
  await store.upload('a/b/file', join(root, 'public'));
  for (const text of ['one', 'two']) await updateDocument(store, anyDocument('c/doc'), () => text);
  for (const name of ['', ...(await readdir(path, { recursive: true }))]) {
    expect([name, (await stat(join(path, name))).mode & 0o077]).toEqual([name, 0]);
  }
});

test('what killed writers left is cleared away', async () => {
  const { path, store } = await newStore();
  await updateDocument(store, anyDocument('doc'), () => 1);
  for (const name of ['doc~document/text-lost', '~drafts/old', '~drafts/live']) await writeFile(join(path, name), '');
  await utimes(join(path, '~drafts/old'), 0, 0);
  await updateDocument(await openStore({ path }), anyDocument('doc'), () => 2);
  expect(await readdir(join(path, 'doc~document'))).toHaveLength(2);
  expect(await readdir(join(path, '~drafts'))).toEqual(['live']);
});

test('emptied folders go, without failing a write into them', async () => {
  const { store } = await newStore();
  const churn = async (key) => {
    for (let round = 0; round < 50; round++) {
      await store.write(key, key);
      expect(await store.read(key)).toBe(key);
      await store.remove(key);
    }
  };
  await Promise.all(['a/b/1', 'a/b/2', 'a/c/3'].map(churn));
  expect(await store.folders('')).toEqual([]);
});

test('a damaged document is an error, never an absent one', async () => {
  const { path, store } = await newStore();
  await updateDocument(store, anyDocument('doc'), () => 1);
  await rm(join(path, `doc~document/text-${(await store.readDocument('doc')).version}`));
  await expect(readDocument(store, anyDocument('doc'))).rejects.toThrow('The document doc is damaged');
  await store.swapDocument('prose', undefined, 'not json');
  await expect(readDocument(store, anyDocument('prose'))).rejects.toThrow('The document prose is damaged');
});

test('an update that changes nothing, or throws, writes nothing', async () => {
  const { store } = await newStore();
  await updateDocument(store, anyDocument('doc'), () => ({ spent: 1 }));
  const before = await store.readDocument('doc');
  expect(await updateDocument(store, anyDocument('doc'), (current) => ({ ...current }))).toEqual({ spent: 1 });
  const refusal = new Error('over budget');
  const refuse = () => {
    throw refusal;
  };
  await expect(updateDocument(store, anyDocument('doc'), refuse)).rejects.toBe(refusal);
  expect(await store.readDocument('doc')).toEqual(before);
});

test('a path that cannot be a folder names the setting', async () => {
  await writeFile(join(root, 'file'), '');
  await expect(openStore({ path: join(root, 'file') })).rejects.toThrow(/Cannot open the store .* store\.path/);
});
