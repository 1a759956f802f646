// What `npm pack` ships, laid out as npm installs it but on the checkout's dependencies. scripts/check-package does
// real installations.

import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';

const manifest = JSON.parse(await readFile('package.json', 'utf8'));
let files: string[];

beforeAll(async () => {
  const { stdout } = await execa('npm', ['pack', '--dry-run', '--json', '--offline']);
  files = JSON.parse(stdout)[0].files.map(({ path }) => path);
});

test('under node_modules the launcher runs the source, and installs nothing', async () => {
  const root = await mkdtemp(join(tmpdir(), 'package-'));
  try {
    const installed = join(root, 'a site/node_modules/agent-control');
    await Promise.all(files.map((file) => cp(file, join(installed, file))));
    await symlink(resolve('node_modules'), join(root, 'node_modules'));

    const result = await execa(join(installed, 'bin/agent-control'), ['--version'], { cwd: root, reject: false });

    expect(result).toMatchObject({ exitCode: 0, stdout: manifest.version, stderr: '' });

    // A thread has to load the source there too.
    const script = join(installed, 'filter.ts');
    await writeFile(
      script,
      `import { MarkdownFilter } from './adapters/markdown/markdown-filter.ts';
      const filter = new MarkdownFilter();
      console.log(await filter.shown('a<!-- b -->c').finally(() => filter.close()));`,
    );
    const flags = ['--max-semi-space-size=8', '--require', join(installed, 'scripts/strip-types.js')];
    expect((await execa(process.execPath, [...flags, script])).stdout).toBe('ac');

    const dependency = join(installed, 'node_modules/other/index.ts');
    await mkdir(dirname(dependency), { recursive: true });
    await writeFile(dependency, 'export const size: number = 1;');
    await expect(execa(process.execPath, [...flags, dependency])).rejects.toThrow('NODE_MODULES_TYPE_STRIPPING');
  } finally {
    await rm(root, { recursive: true });
  }
});

test('the package, the image and the type check each take every folder of the source', async () => {
  const tracked = await execa('git', ['ls-files', '*/*.ts', ':!test', ':!bench', ':!plugin', ':!scripts']);
  const sources = tracked.stdout.split('\n');
  const folders = [...new Set(sources.map((file) => file.split('/')[0]))];
  const linesOf = async (file) => (await readFile(file, 'utf8')).split('\n');

  expect(folders).toContain('workflows');
  expect(files).toEqual(expect.arrayContaining(sources));
  expect(await linesOf('Dockerfile')).toEqual(expect.arrayContaining(folders.map((name) => `COPY ${name} ${name}`)));
  expect(await linesOf('.dockerignore')).toEqual(expect.arrayContaining(folders.map((name) => `!${name}`)));
  expect(JSON.parse(await readFile('tsconfig.json', 'utf8')).include).toEqual(expect.arrayContaining(folders));
});

test('the source imports only packages that an installation has', async () => {
  const sources = await Promise.all(files.filter((file) => file.endsWith('.ts')).map((file) => readFile(file, 'utf8')));
  const imports = /(?:^(?:import|export) (?!type )[^;'`=]*?from |\bimport\()'([^.'][^']*)'/gm;
  const names = sources.flatMap((source) => [...source.matchAll(imports)].map(([, name]) => name));
  const packages = new Set(names.filter((name) => !isBuiltin(name)).map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)[0]));

  expect(packages).toContain('zod');
  expect([...packages].filter((name) => !(name in manifest.dependencies))).toEqual([]);
});

test('it has none of the scripts that break a global installation from a git URL', () => {
  const breaking = ['build', 'install', 'postinstall', 'preinstall', 'prepack', 'prepare'];
  expect(breaking.filter((name) => name in manifest.scripts)).toEqual([]);
});

test("both agents' plugins are shipped, with the package's version", async () => {
  expect(files).toEqual(expect.arrayContaining((await execa('git', ['ls-files', 'plugin'])).stdout.split('\n')));
  for (const file of ['plugin/package.json', 'plugin/control/.codex-plugin/plugin.json']) {
    expect(JSON.parse(await readFile(file, 'utf8')).version).toBe(manifest.version);
  }
});
