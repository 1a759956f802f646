import { mkdir, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { prepareDataDir } from '../../adapters/store/data-dir.ts';

let root: string;
beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'data-dir-'));
});
afterEach(() => rm(root, { recursive: true }));

test.each(['new/deep', 'existing'])('the %s folder becomes private, versioned and ignored by git', async (name) => {
  await mkdir(join(root, 'existing'), { mode: 0o755 });
  const path = join(root, name);
  await Promise.all([prepareDataDir(path), prepareDataDir(path)]);
  await prepareDataDir(path);
  expect((await stat(path)).mode & 0o777).toBe(0o700);
  expect(await readFile(join(path, 'format-version'), 'utf8')).toBe('1\n');
  expect(await readFile(join(path, '.gitignore'), 'utf8')).toBe('*\n');
});

test.each([
  ['format-version', '2\n', /newer Control .* format 2/],
  ['format-version', 'two', /no version number/],
  ['.gitignore', 'dist/\n', /Set data_dir/],
])('a folder whose %s is %j is refused and left alone', async (name, text, message) => {
  await writeFile(join(root, name), text);
  await expect(prepareDataDir(root)).rejects.toMatchObject({
    name: 'SetupError',
    message: expect.stringMatching(message),
  });
  expect(await readFile(join(root, name), 'utf8')).toBe(text);
});
