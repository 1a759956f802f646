import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isWholeBundle, unbundle } from '../../adapters/git/bundle.ts';
import { createBare, git } from '../../adapters/git/git.ts';

let dir: string;
beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'control-bundle-'));
  for (const name of ['from', 'to']) await createBare(join(dir, name));
});
afterEach(() => rm(dir, { recursive: true }));

const from = (args, input) => git(join(dir, 'from'), args, { input });
const take = () => unbundle(join(dir, 'to'), join(dir, 'bundle'));

async function commitWith(name, parents = []) {
  const blob = await from(['hash-object', '-w', '--stdin'], `The file ${name}`);
  const tree = await from(['mktree'], `100644 blob ${blob}\t${name}\n`);
  return from(['commit-tree', tree, '-m', 'A\rchange', ...parents.flatMap((parent) => ['-p', parent])]);
}

async function bundle(commit, known = []) {
  await from(['update-ref', 'refs/control/work', commit]);
  await from(['bundle', 'create', '--quiet', join(dir, 'bundle'), 'refs/control/work', '--not', ...known]);
}

test("a bundle's commit arrives with its files, and a later one builds on it", async () => {
  const first = await commitWith('one');
  await bundle(first);
  expect(await take()).toBe(first);

  const second = await commitWith('two', [first]);
  await bundle(second, [first]);
  expect(await take()).toBe(second);
  expect(await git(join(dir, 'to'), ['show', `${second}:two`])).toBe('The file two');
});

test('a tree that would write into .git is refused', async () => {
  await bundle(await commitWith('.git'));
  await expect(take()).rejects.toThrow('fsck');
});

test('a bundle whose parent is missing is refused, though the file is whole', async () => {
  const first = await commitWith('one');
  await bundle(await commitWith('two', [first]), [first]);
  await expect(take()).rejects.toThrow(first);
  expect(await isWholeBundle(join(dir, 'bundle'))).toBe(true);
});

test.each([
  ['empty', () => ''],
  ['cut short', (bytes) => bytes.subarray(0, -30)],
])('a file that is %s is refused, and is not whole', async (_, damage) => {
  const file = join(dir, 'bundle');
  await bundle(await commitWith('one'));
  await writeFile(file, damage(await readFile(file)));
  await expect(take()).rejects.toThrow('git index-pack failed');
  expect(await isWholeBundle(file)).toBe(false);
});
