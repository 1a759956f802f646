import { mkdir, mkdtemp, readdir, readFile, rm, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { workflowBundle } from '../../worker/workflow-bundle.ts';
import { foreignModules } from '../support/bundle-contents.ts';

let source: string;
let cache: string;
const setWorkflows = (text) => writeFile(join(source, 'workflows/index.ts'), text);

beforeEach(async () => {
  source = await mkdtemp(join(tmpdir(), 'bundle-'));
  cache = join(source, 'cache');
  for (const folder of ['workflows', 'core', 'cache']) await mkdir(join(source, folder));
  await symlink(resolve('node_modules'), join(source, 'node_modules'));
});
afterEach(() => rm(source, { recursive: true }));

test('a bundle is reused until a rule changes, and old ones go', async () => {
  for (const age of [1, 2, 3, 4, 5]) {
    await writeFile(join(cache, `old-${age}.js`), '');
    await utimes(join(cache, `old-${age}.js`), 0, 100 - age);
  }
  await setWorkflows("export { rule } from '../core/rule.ts';");
  await writeFile(join(source, 'core/rule.ts'), "export const rule = (): string => 'first rule';");
  const first = await workflowBundle({ source, cache });
  const { ino } = await stat(first.codePath);
  expect((await stat((await workflowBundle({ source, cache })).codePath)).ino).toBe(ino);
  expect(await foreignModules(first)).toEqual([]);

  await writeFile(join(source, 'core/rule.ts'), "export const rule = (): string => 'second rule';");
  const second = await workflowBundle({ source, cache });
  expect((await readFile(second.codePath, 'utf8')).includes('second rule')).toBe(true);
  const kept = [basename(first.codePath), basename(second.codePath), 'old-1.js', 'old-2.js'];
  expect((await readdir(cache)).sort()).toEqual(kept.sort());
});

test('workflows are compiled under node_modules too, where npm installs Control', async () => {
  const installed = join(source, 'site/node_modules/agent-control');
  for (const folder of ['workflows', 'core']) await mkdir(join(installed, folder), { recursive: true });
  await writeFile(join(installed, 'workflows/index.ts'), "export const rule = (): string => 'installed rule';");
  const { codePath } = await workflowBundle({ source: installed, cache });
  expect((await readFile(codePath, 'utf8')).includes('installed rule')).toBe(true);
});

test('zod and the Node modules that the bundler lets through are noticed', async () => {
  await setWorkflows("export { $ZodError } from 'zod/v4/core'; export { URL } from 'url';");
  expect(await foreignModules(await workflowBundle({ source, cache }))).toEqual(
    expect.arrayContaining([expect.stringContaining('/zod/'), expect.stringContaining('/url.js')]),
  );
});

test('workflows that cannot be bundled give the reason and leave no bundle', async () => {
  await setWorkflows("export { readFile } from 'node:fs';");
  await expect(workflowBundle({ source, cache })).rejects.toThrow(/Cannot bundle the workflows[\s\S]*node:fs/);
  expect(await readdir(cache)).toEqual([]);
});
