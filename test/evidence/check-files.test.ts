import { addedDependencies, replacesProgram, shadowingBins } from '../../adapters/check-files/dependencies.ts';
import { withBaseChecks } from '../../adapters/check-files/manifests.ts';
import { findNamed } from '../../adapters/check-files/named-files.ts';

const json = (value) => `${JSON.stringify(value, null, 4)}\n`;
const scripts = (all) => json({ scripts: all });
const SOURCE = {
  'total.sh': 'echo 3',
  'index.js': '',
  'src/index.js': '',
  'src/spell-check.js': '',
  'bin/cli.js': '',
  'main.c': '',
};

test.each([
  ['sh -e ./judge.sh', { 'judge.sh': 'sh total.sh\n. "$root/tools/assert.sh"', 'tools/assert.sh': '' }],
  ['CI=1 timeout 60 python3 tools/go.py --data rows.csv', { 'tools/go.py': '', 'rows.csv': '' }],
  ['node src/check.js', { 'src/check.js': "require('./index.js'); require('./spell-check')" }],
  ['cd api && ./run', { 'api/run': '' }],
  ['sh total.sh | diff - want.txt', { 'want.txt': '' }],
  ['test "$(sh total.sh)" = 3 && grep -q 3 index.js && test -f main.c && node --check index.js', {}],
  ['eslint -c rules.json index.js src', { 'rules.json': '' }],
  ['mocha --require=boot.js checks', { 'boot.js': '', 'checks/a.js': '' }],
  [
    'npm test',
    { 'first.js': '', 'all.js': '' },
    {
      'package.json': scripts({
        pretest: 'node first.js',
        test: 'npm run unit',
        unit: 'esbuild index.js && node bin/cli.js && node all.js',
        start: 'node index.js',
      }),
    },
  ],
  ['yarn workspace api test', { 'api/all.js': '' }, { 'api/package.json': scripts({ test: 'node all.js' }) }],
  [
    'make check',
    { 'runtests.sh': '', 'unittest.c': '' },
    { Makefile: 'check:\n\tcc main.c unittest.c\n\t./runtests.sh' },
  ],
  [
    'vitest',
    { 'src/boot.ts': '', 'common.base.ts': '' },
    {
      'vitest.config.ts': "import './src/index.js'; import a from './common.base'; ({ setupFiles: ['./src/boot.ts'] })",
    },
  ],
  [
    'tsc',
    { 'shared/strict.json': '', 'src/boot.js': '' },
    {
      'tsconfig.json': json({ extends: './shared/strict.json' }),
      'package.json': json({ jest: { setupFiles: ['<rootDir>/src/boot.js'] } }),
    },
  ],
  ['psql -f schema.sql && psql -f checks.sql', { 'checks.sql': '' }, { 'schema.sql': '' }],
  ['sh go.sh', { 'go.sh': 'sh total.sh > out; cat want/expected.txt | diff - out', 'want/expected.txt': '' }],
  ['make', { 'go.sh': 'pytest -q' }, { Makefile: 'all:\n\tcc main.c\n\t@sh go.sh\n\tsh total.sh' }],
  [
    'jest',
    { 'tools/setup.js': '' },
    { 'jest.config.js': "({ setupFiles: ['<rootDir>/tools/setup.js'], collectCoverageFrom: ['index.js'] })" },
  ],
])('the checks of `%s` are the files that it relies on, and not the source', async (command, checks, others = {}) => {
  const files = { ...SOURCE, ...others, ...checks };
  const read = async (paths) => new Map(paths.map((path) => [path, files[path]]));
  const named = await findNamed([command], { paths: new Set(Object.keys(files)), read });
  expect(named.files).toEqual(new Set(Object.keys(checks)));
});

describe("a manifest with the base's checks", () => {
  const base = { scripts: { test: 'jest' }, workspaces: ['a', 'b'], dependencies: { a: '1' } };
  const dependencies = { a: '1', b: '2' };
  test.each([
    ['is the change where only dependencies differ', { dependencies }, { dependencies }],
    ['is the base where only checks differ', { scripts: {}, jest: { bail: true } }, {}],
    ['keeps the dependencies and the indentation', { scripts: {}, dependencies }, { dependencies }],
    ['has the old workspaces and the new', { workspaces: ['a', 'c', '!b'] }, { workspaces: ['a', 'b', 'c'] }],
  ])('%s', (_, edit, kept) => {
    expect(withBaseChecks('api/package.json', json(base), json({ ...base, ...edit }))).toBe(json({ ...base, ...kept }));
  });

  test.each([
    ['package.json', json(base), '{', json(base)],
    ['.npmrc', undefined, '@acme:registry=https://example.com\n', '@acme:registry=https://example.com\n'],
    ['.npmrc', 'fund=false\n', 'fund=false\nscript-shell = true\n', 'fund=false\n'],
    [
      'setup.cfg',
      '[options]\nx = 1\n[tool:pytest]\na = 1',
      '[options]\nx = 2\n[tool:pytest]\na = 2',
      '[options]\nx = 2\n[tool:pytest]\na = 1\n',
    ],
    [
      'pyproject.toml',
      '[project]\nname = "a"\n',
      '[project]\nname = "a"\n[tool.ruff]\nexclude = ["x"]\n',
      '[project]\nname = "a"\n',
    ],
  ])('in %s', (path, before, after, expected) => {
    expect(withBaseChecks(path, before, after)).toBe(expected);
  });
});

test('a runner from elsewhere, or a program of its name, is noticed, and an upgrade is not', () => {
  const programs = new Set(['jest']);
  const uses = (jest) => json({ devDependencies: { jest } });
  const replaced = ['^30', 'file:fake', 'npm:other@1', 'someone/jest'].map((spec) =>
    replacesProgram(uses('^29'), uses(spec), programs),
  );
  expect(replaced).toEqual([false, true, true, true]);
  expect(shadowingBins('x/package.json', undefined, json({ bin: { jest: './a.js', x: 'b.js' } }), programs)).toEqual([
    'x/a.js',
  ]);
});

test.each([
  ['package.json', json({ dependencies: { a: '1' } }), json({ devDependencies: { a: '2', new: '1' } })],
  ['requirements-dev.txt', 'a==1\n', '# Tools\n-r base.txt\na==2\nnew[extra]>=1\n'],
  ['pyproject.toml', '', '[dependency-groups]\ndev = ["new>=1"]'],
  ['Cargo.toml', 'not TOML', '[dependencies]\nnew = "1"'],
  ['go.mod', 'module a', 'module a\nrequire (\n\tnew v1.0.0\n\tother v1.0.0 // indirect\n)'],
  ['Gemfile', "gem 'a'", "gem 'a'\n  gem \"new\", '~> 1'"],
])('finds the dependency that is new in %s', (path, before, after) => {
  expect(addedDependencies(path, before, after)).toEqual(['new']);
});
