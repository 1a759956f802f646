import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readDocument, updateDocument } from '../../adapters/store/documents.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import type { Store, StoreLocation } from '../../adapters/store/store.ts';
import { eventually } from '../support/eventually.ts';
import { anyDocument } from './any-document.ts';

const WRITER = fileURLToPath(new URL('counting-writer.ts', import.meta.url));

/** What every kind of store must do. */
export function storeContract(newLocation: () => StoreLocation) {
  let location: StoreLocation;
  let store: Store;
  let scratch: string;
  const keysBelow = async (folder) => (await store.list(folder)).map(({ key }) => key);

  beforeEach(async () => {
    location = newLocation();
    store = await openStore(location);
    scratch = await mkdtemp(join(tmpdir(), 'store-scratch-'));
  });
  afterEach(() => rm(scratch, { recursive: true }));

  test('a file holds what was last written to it', async () => {
    const key = 'acme/.github#1/naïve name+%20&.txt';
    expect(await store.read(key)).toBeUndefined();
    await store.write(key, 'first');
    await store.write(key, 'zweite ✓');
    await store.write('empty', '');
    expect(await store.read(key)).toBe('zweite ✓');
    expect(await store.read('empty')).toBe('');
    expect(await keysBelow('acme')).toEqual([key]);
  });

  test.each([0, 3_000_000])('%i bytes come back as they were uploaded', async (size) => {
    const bytes = randomBytes(size);
    await writeFile(join(scratch, 'in'), bytes);
    await store.upload('bundles/1', join(scratch, 'in'));
    expect(await store.download('bundles/1', join(scratch, 'out'))).toBe(true);
    expect((await readFile(join(scratch, 'out'))).equals(bytes)).toBe(true);
  });

  test('a transfer of something missing leaves nothing behind', async () => {
    await expect(store.upload('bundles/1', join(scratch, 'missing'))).rejects.toThrow('ENOENT');
    expect(await store.download('bundles/1', join(scratch, 'out'))).toBe(false);
    expect(await readdir(scratch)).toEqual([]);
  });

  test('a listing is in key order, at any depth, and stops at the folder', async () => {
    for (const key of ['a/z', 'a/b/c/d', 'a/b.txt', 'a/e/1', 'ab/x']) await store.write(key, key);
    await store.swapDocument('a/record', undefined, '{}');
    expect(await keysBelow('a')).toEqual(['a/b.txt', 'a/b/c/d', 'a/e/1', 'a/record', 'a/z']);
    expect(await keysBelow('a/e/')).toEqual(['a/e/1']);
    expect(await store.folders('a')).toEqual(['b', 'e']);
    expect(await store.folders('')).toEqual(['a', 'ab']);
    expect([await store.list('none'), await store.folders('none'), await store.list('a/z')]).toEqual([[], [], []]);
    for (const { modifiedAt } of await store.list('a')) expect(Math.abs(modifiedAt - Date.now())).toBeLessThan(600_000);
  });

  test('remove takes a file, a document or a folder, and nothing beside it', async () => {
    for (const key of ['a/1', 'a/b/2', 'ab/3', 'ab/4']) await store.write(key, key);
    for (const key of ['a/record', 'ab/record']) await store.swapDocument(key, undefined, '{}');
    for (const key of ['a', 'ab/3', 'ab/record', 'never/there']) await store.remove(key);
    expect(await keysBelow('')).toEqual(['ab/4', 'format-version']);
    expect(await store.readDocument('ab/record')).toBeUndefined();
  });

  test.each(['', '..', '../out', 'a/../../out', '/etc/x', 'a//b', 'a/./b', 'a\\b', 'a\0', '~drafts', 'x'.repeat(201)])(
    'the key %j is refused',
    async (key) => {
      await writeFile(join(scratch, 'in'), 'x');
      const calls = [
        () => store.read(key),
        () => store.write(key, 'x'),
        () => store.upload(key, join(scratch, 'in')),
        () => store.download(key, join(scratch, 'out')),
        () => store.remove(key),
        () => store.readDocument(key),
        () => store.swapDocument(key, undefined, 'x'),
        ...(key ? [() => store.list(key), () => store.folders(key)] : []),
      ];
      for (const call of calls) await expect(call()).rejects.toThrow('Invalid store key');
    },
  );

  test('a document changes only from its current version', async () => {
    expect(await store.swapDocument('doc', undefined, 'one')).toBe(true);
    expect(await store.swapDocument('doc', undefined, 'again')).toBe(false);
    const one = await store.readDocument('doc');
    expect(await store.swapDocument('doc', one.version, 'two')).toBe(true);
    expect(await store.swapDocument('doc', one.version, 'stale')).toBe(false);
    const two = await store.readDocument('doc');
    expect([one.text, two.text]).toEqual(['one', 'two']);
    await store.remove('doc');
    expect(await store.swapDocument('doc', two.version, 'revived')).toBe(false);
  });

  test('of simultaneous swaps exactly one wins', async () => {
    for (let round = 0; round < 5; round++) {
      const version = (await store.readDocument('doc'))?.version;
      const texts = Array.from({ length: 4 }, (_, writer) => `${round}.${writer}`);
      const won = await Promise.all(texts.map((text) => store.swapDocument('doc', version, text)));
      expect(texts.filter((_, writer) => won[writer])).toEqual([(await store.readDocument('doc')).text]);
    }
  });

  test('simultaneous updates all count', async () => {
    await Promise.all(
      Array.from({ length: 20 }, () => updateDocument(store, anyDocument('count'), (count = 0) => count + 1)),
    );
    expect(await readDocument(store, anyDocument('count'))).toBe(20);
  });

  test('frozen and killed writers hold nobody up, lose no update and tear no file', async () => {
    const writers = ['a', 'b', 'c', 'd'].map((name) => {
      const child = spawn(process.execPath, [WRITER, JSON.stringify(location), name], {
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      const writer = { name, child, acknowledged: 0, closed: once(child, 'close') };
      child.stdout.on('data', (dots) => {
        writer.acknowledged += dots.length;
      });
      return writer;
    });
    const advance = async (running) => {
      const goals = running.map(({ acknowledged }) => acknowledged + 3);
      await eventually(() => {
        for (const [i, { acknowledged }] of running.entries()) expect(acknowledged).toBeGreaterThanOrEqual(goals[i]);
      });
      expect(await store.read('race/file')).toMatch(/^(\d)\1{99999}$/);
    };
    try {
      await advance(writers);
      for (const frozen of writers) {
        frozen.child.kill('SIGSTOP');
        await advance(writers.filter((writer) => writer !== frozen));
        frozen.child.kill('SIGCONT');
      }
      for (const [i, killed] of writers.entries()) {
        killed.child.kill('SIGKILL');
        await advance(writers.slice(i + 1));
      }
    } finally {
      for (const { child } of writers) child.kill('SIGKILL');
      await Promise.all(writers.map(({ closed }) => closed));
    }

    const counts = await readDocument(store, anyDocument('race/counts'));
    // A writer can die between its last swap and saying so.
    for (const { name, acknowledged } of writers) expect([0, 1]).toContain(counts[name] - acknowledged);
    expect(counts.total).toBe(counts.a + counts.b + counts.c + counts.d);
  });

  test('a store in a newer format is refused and keeps its version', async () => {
    expect(await store.read('format-version')).toBe('1\n');
    await store.write('format-version', '2\n');
    await expect(openStore(location)).rejects.toMatchObject({
      name: 'SetupError',
      message: expect.stringMatching(/newer Control .* format 2.*Upgrade/),
    });
    expect(await store.read('format-version')).toBe('2\n');
  });
}
