import { readFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';

/** Traces of zod and of Node's modules in a workflow bundle. */
export async function foreignModules({ codePath }: { codePath: string }): Promise<string[]> {
  const code = await readFile(codePath, 'utf8');
  const modules = [...code.matchAll(/^\/\*\*\*\/ "(.+?)"/gm)].map(([, name]) => name);
  expect(modules).toContainEqual(expect.stringContaining('workflows/index.ts'));
  // The SDK swaps a few of Node's modules, such as url, for its own versions.
  return modules.filter((name) => isBuiltin(name) || /node_modules\/zod\/|module-overrides\//.test(name));
}
