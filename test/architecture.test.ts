import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { workflowBundle } from '../worker/workflow-bundle.ts';
import { foreignModules } from './support/bundle-contents.ts';
import { violations } from './support/import-rules.ts';

test('every file keeps the import rules of its folder', async () => {
  const source = ['*.ts', '*.js', '*.mjs', ':!test', ':!bench', ':!scripts', ':!jest.config.js'];
  const files = (await execa('git', ['ls-files', ...source])).stdout.split('\n');
  expect(files).toContain('core/errors.ts');
  const found = await Promise.all(files.map(async (file) => violations(file, await readFile(file, 'utf8'))));
  expect(found.flat()).toEqual([]);
});

test.each([
  ['core/a.ts', "import { z } from 'zod'"],
  ['core/a.ts', "import type { Stats } from 'node:fs'"],
  ['core/deep/a.ts', "export * from '../../config/b.ts'"],
  ['core/issue/a.ts', "import type { B } from '../graph/b.ts'"],
  ['core/issue/record.ts', "import { b } from '../contract/b.ts'"],
  ['activities/a.ts', "import { b } from './graph/b.ts'"],
  ['core/a.ts', 'const now = () => Date.now()'],
  ['core/a.ts', 'const now = new Date()'],
  ['core/a.ts', 'setTimeout(() => {}, 1)'],
  ['core/a.ts', 'const { HOME } = process.env'],
  ['workflows/a.ts', "import { b } from '../activities/b.ts'"],
  ['workflows/a.ts', "import { type B } from '../activities/b.ts'"],
  ['workflows/a.ts', "import type { B } from '../adapters/b.ts'"],
  ['workflows/a.ts', "import { z } from 'zod'"],
  ['webhooks/a.ts', "type B = import('../activities/b.ts').B"],
  ['adapters/git/a.ts', "await import('../../worker/b.ts')"],
  ['adapters/git/a.ts', 'await import(anything)'],
  ['worker/a.ts', "import '../simulator/b.ts'"],
  ['worker/a.ts', "import '../operator/cli/b.ts'"],
  ['simulator/a.ts', "import '../operator/cli/b.ts'"],
  ['operator/cli/a.ts', "import '../../test/support/b.ts'"],
  ['operator/cli/a.ts', "await import('../../simulator/b.ts')"],
  ['operator/cli/a.ts', "import type { B } from '../../simulator/b.ts'"],
  ['operator/cli/commands/demo.ts', "import { b } from '../../../simulator/b.ts'"],
  ['operator/api/a.ts', "import '../../adapters/b.ts'"],
  ['operator/operations/a.ts', "import '../api/b.ts'"],
  ['operator/operations/a.ts', "import '../../workflows/issue/issue.ts'"],
  ['operator/dashboard/a.js', "import '../../core/b.ts'"],
  ['webhooks/a.ts', "import '../operator/api/b.ts'"],
  ['operator/a.ts', ''],
  ['utils/a.ts', ''],
])('the rules refuse %s with: %s', (file, source) => {
  expect(violations(file, source)).toEqual([expect.stringContaining(file)]);
});

test.each([
  ['core/a.ts', "import { b } from './deep/b.ts'; const day = new Date(b); // Date.now()"],
  ['workflows/a.ts', "import type { B } from '../activities/b.ts'; import { sleep } from '@temporalio/workflow'"],
  ['operator/operations/a.ts', "import { b } from '../../workflows/messages.ts'"],
  ['operator/cli/commands/demo.ts', "import type { B } from '../../../simulator/b.ts'"],
  ['operator/cli/commands/demo.ts', "await import('../../../simulator/b.ts')"],
])('the rules allow %s with: %s', (file, source) => {
  expect(violations(file, source)).toEqual([]);
});

test.each([
  ['values', (own, other) => `import { ${other} } from './${other}.ts';\nexport const ${own} = () => ${other};\n`],
  ['types', (own, other) => `import type { ${other} } from './${other}.ts';\nexport type ${own} = ${other}[];\n`],
])("the project's lint settings refuse an import cycle of %s", async (_, sourceOf) => {
  const cwd = await mkdtemp(join(tmpdir(), 'cycle-'));
  try {
    const { linter } = JSON.parse(await readFile('biome.json', 'utf8'));
    await writeFile(join(cwd, 'biome.json'), JSON.stringify({ linter }));
    await writeFile(join(cwd, 'a.ts'), sourceOf('a', 'b'));
    await writeFile(join(cwd, 'b.ts'), sourceOf('b', 'a'));
    expect(await execa(resolve('node_modules/.bin/biome'), ['lint'], { cwd, reject: false })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('noImportCycles'),
    });
  } finally {
    await rm(cwd, { recursive: true });
  }
});

test('the workflow bundle holds neither zod nor Node modules', async () => {
  expect(await foreignModules(await workflowBundle())).toEqual([]);
});

test("the command line starts without Temporal's client, which is slow to load", async () => {
  const list =
    "process.on('exit', () => console.log(Object.keys(require.cache).join('\\n'))); import('./operator/cli/main.ts')";
  const { stdout } = await execa(process.execPath, ['-e', list, '--', '--version']);
  expect(stdout).toContain('@temporalio/common');
  expect(stdout).not.toContain('@temporalio/client');
});
