import { controlSchema } from '../../config/control-schema.ts';
import { PROJECT_FILES } from '../../config/project-files.ts';
import { proposePolicy } from '../../config/propose-policy.ts';
import { splitSetup } from '../../config/split-setup.ts';

const manifest = (fields = {}) => ({ 'package.json': JSON.stringify({ scripts: { test: 'jest' }, ...fields }) });
const NPM = 'registry.npmjs.org';
const PYPI = ['pypi.org', 'files.pythonhosted.org'];

test.each(
  [
    ['npm', { ...manifest(), 'package-lock.json': '{}' }, ['npm ci'], ['npm test'], [NPM]],
    [
      'npm with no lock',
      manifest({ dependencies: { a: '1' } }),
      ['npm install --no-package-lock'],
      ['npm test'],
      [NPM],
    ],
    ['npm with nothing to install', manifest(), [], ['npm test'], []],
    [
      'pnpm',
      { ...manifest(), 'pnpm-lock.yaml': '    resolution: {tarball: https://files.example/a.tgz}' },
      ['pnpm install --frozen-lockfile'],
      ['pnpm test'],
      [NPM, 'files.example'],
    ],
    [
      'Yarn 1',
      { ...manifest(), 'yarn.lock': 'a@1:\r\n  resolved "https://old.example/a.tgz#1"\r\n' },
      ['yarn install --frozen-lockfile'],
      ['yarn test'],
      ['registry.yarnpkg.com', 'old.example'],
    ],
    [
      'later Yarn',
      { ...manifest(), 'yarn.lock': '__metadata:\n', '.yarnrc.yml': 'npmRegistryServer: "https://own.example"' },
      ['yarn install --immutable'],
      ['yarn test'],
      ['own.example'],
    ],
    [
      'uv',
      { 'uv.lock': 'name = "pytest"\nsource = { registry = "https://own.example/simple" }' },
      ['uv sync --all-extras --frozen --no-install-local'],
      ['uv run python -m pytest'],
      [...PYPI, 'own.example'],
      ['uv sync --locked --all-extras'],
    ],
    [
      'Poetry',
      { 'poetry.lock': 'name = "pytest"' },
      ['poetry install --no-interaction --no-root --no-directory'],
      ['poetry run python -m pytest'],
      PYPI,
      ['poetry install --no-interaction'],
    ],
    [
      'pip',
      {
        'requirements.txt': '--extra-index-url https://own.example/simple\nflask',
        'requirements-dev.txt': 'pytest==8',
      },
      ['python3 -m venv .venv', '.venv/bin/pip install -r requirements.txt -r requirements-dev.txt pytest'],
      ['.venv/bin/python -m pytest'],
      [...PYPI, 'own.example'],
    ],
    [
      'a Python package with no tests in sight',
      { 'pyproject.toml': '[project]\nurl = "https://home.example"' },
      ['python3 -m venv .venv'],
      [],
      PYPI,
      ['.venv/bin/pip install -e .'],
    ],
    [
      'conda',
      { 'environment.yml': 'channels:\n  - defaults\ndependencies:\n  - pytest', 'pyproject.toml': '[project]' },
      ['micromamba create --yes --prefix ~/env --file environment.yml'],
      ['micromamba run --prefix ~/env python -m pytest'],
      ['conda.anaconda.org', 'repo.anaconda.com', ...PYPI],
      ['micromamba run --prefix ~/env python -m pip install -e .'],
    ],
    [
      'Cargo',
      {
        'Cargo.toml': '',
        'Cargo.lock': 'source = "registry+https://index.example/crates"\nsource = "git+https://git.example/a#1"',
      },
      [],
      ['cargo test --locked'],
      ['index.crates.io', 'static.crates.io', 'git.example'],
      ['cargo fetch --locked'],
    ],
    ['Go', { 'go.mod': 'module a' }, ['go mod download'], ['go test ./...'], ['proxy.golang.org', 'sum.golang.org']],
    [
      'Bundler',
      { 'Gemfile.lock': 'GEM\n  remote: https://rubygems.org/\n  specs:\n    rspec-core (3.13.0)\n' },
      ['bundle config set --global path "$HOME/.bundle/gems"', 'bundle install'],
      ['bundle exec rspec'],
      ['rubygems.org', 'index.rubygems.org'],
    ],
    ['nothing known', {}, [], [], []],
  ].map(([name, files, install, verify, hosts, setup = []]) => [name, files, { install, setup, verify, hosts }]),
)('%s', (_name, files, proposal) => {
  expect(PROJECT_FILES).toEqual(expect.arrayContaining(Object.keys(files)));
  expect(proposePolicy(files)).toMatchObject(proposal);
});

test('hosts come from where packages are fetched, spelled for allow_hosts, and without credentials', () => {
  const packages = [
    { resolved: 'http://127.0.0.1:4873/a.tgz', funding: { url: 'https://donate.example' } },
    { resolved: 'http://plain.example/b.tgz' },
    { resolved: 'https://me:hunter2@Private.Example:443/c.tgz' },
    { resolved: 'https://*.example/d.tgz' },
    { resolved: 'packages/e' },
  ];
  const npmrc = [
    '# registry=https://commented.example',
    'registry = https://own.example/npm/',
    '@acme:registry=https://scoped.example:8443',
    '@other:registry=https://$HOST/',
    '//own.example/:_authToken=hunter2',
  ];
  const files = { ...manifest(), 'package-lock.json': JSON.stringify({ packages }), '.npmrc': npmrc.join('\r\n') };
  const { hosts } = proposePolicy(files);
  expect(hosts).toEqual([
    'own.example',
    'scoped.example:8443',
    '127.0.0.1:4873',
    'plain.example:80',
    'private.example',
  ]);
  expect(controlSchema.parse({ repos: ['a/b'], sandbox: { allow_hosts: hosts } }).sandbox.allow_hosts).toEqual(hosts);
});

test('packageManager decides between two lock files', () => {
  const files = { ...manifest({ packageManager: 'npm@11.0.0' }), 'yarn.lock': '', 'package-lock.json': '{}' };
  expect(proposePolicy(files)).toMatchObject({ basis: ['package-lock.json'], install: ['npm ci'] });
});

test("lint and types are checked before the tests, and npm's placeholder is no test", () => {
  const verifyOf = (scripts) => proposePolicy(manifest({ scripts })).verify;
  expect(verifyOf({ test: 'jest', typecheck: 'tsc', lint: 'biome ci', deploy: 'ship' })).toEqual([
    'npm run lint',
    'npm run typecheck',
    'npm test',
  ]);
  expect(verifyOf({ test: 'echo "Error: no test specified" && exit 1' })).toEqual([]);
});

test.each(['', '{', 'null', '[]', '"text"', '{"scripts": 3}'])('a package.json of %j gets no check', (text) => {
  expect(proposePolicy({ 'package.json': text }).verify).toEqual([]);
});

test('a repository with two languages gets the commands of both', () => {
  expect(proposePolicy({ ...manifest(), 'package-lock.json': '{}', 'go.mod': '' })).toMatchObject({
    basis: ['package-lock.json', 'go.mod'],
    install: ['npm ci', 'go mod download'],
    verify: ['npm test', 'go test ./...'],
  });
});

const PIP = '.venv/bin/pip install -r requirements.txt';
const CONDA = 'conda env create -f environment.yml';

test.each([
  ['npm ci', manifest({ dependencies: { a: 'file:vendor/a.tgz' } })],
  ['pnpm install', { 'pnpm-workspace.yaml': 'patchedDependencies:\n  a: fixes/a.patch' }],
  ['yarn', { 'yarn.lock': '"a@portal:./a":' }],
  [PIP, { 'requirements.txt': 'flask\n-e .[test]' }],
  [PIP, { 'requirements.txt': 'libs/shared' }],
  [PIP, { 'requirements.txt': '-r base.txt' }],
  [PIP, {}],
  ['poetry install', { 'poetry.lock': 'type = "file"' }],
  [CONDA, { 'environment.yml': 'dependencies:\n  - pip:\n    - -e .' }],
  ['bundle install', { Gemfile: 'gemspec' }],
])('%s stays in setup for %j', (command, files) => {
  expect(splitSetup([command], files)).toEqual({ install: [], setup: [command] });
});

test.each([
  ['npm ci --no-audit', manifest()],
  ['npm ci', { ...manifest({ scripts: { prepare: 'husky' } }), '.npmrc': 'ignore-scripts=true' }],
  ['pnpm install', { 'pnpm-workspace.yaml': 'patchedDependencies:\n  a: patches/@a__b@1.0.0.patch' }],
  [PIP, { 'requirements.txt': '-c constraints.txt\nflask==3.0\na @ git+https://git.example/a' }],
  [CONDA, { 'environment.yml': 'dependencies:\n  - python=3.12' }],
])('%s moves to install for %j', (command, files) => {
  expect(splitSetup([command], files)).toEqual({ install: [command], setup: [] });
});

test('no command moves ahead of an unknown one', () => {
  const setup = ['scripts/write-settings', 'go mod download'];
  expect(splitSetup(['npm ci', ...setup], manifest())).toEqual({ install: ['npm ci'], setup });
});

test('no command moves ahead of one that needs the sources', () => {
  const setup = ['uv sync', '.venv/bin/pip install pytest'];
  expect(splitSetup(setup, {})).toEqual({ install: [], setup });
});

test.each([
  ['npm ci && npm run build && npm run seed', ['npm ci'], ['npm run build && npm run seed']],
  [
    'python3 -m venv .venv && .venv/bin/pip install pytest',
    ['python3 -m venv .venv', '.venv/bin/pip install pytest'],
    [],
  ],
  ['npm ci && npm run build || true', [], ['npm ci && npm run build || true']],
  ['cd web && npm ci', [], ['cd web && npm ci']],
])('of %s, install gets %j', (line, install, setup) => {
  expect(splitSetup([line], manifest())).toEqual({ install, setup });
});

test("a Python package's dependencies go to install, and the package itself to setup", () => {
  const files = { 'pyproject.toml': '[project]\ndependencies = ["flask"]' };
  expect(splitSetup(['pip install -e .'], files)).toEqual({
    install: [expect.stringMatching(/^pip install -r <\(python3 -c "import tomllib; .*"\)$/)],
    setup: ['pip install -e .'],
  });
});

test.each([
  [{ lint: 'eslint .', typecheck: 'tsc', test: 'npm run lint && jest' }, ['npm run typecheck', 'npm test']],
  [{ lint: 'eslint .', pretest: 'npm run lint', test: 'jest' }, ['npm test']],
  [{ lint: 'biome lint --write --unsafe', test: 'jest' }, ['npm test']],
])('no check is proposed twice, and none that rewrites files: %j', (scripts, verify) => {
  expect(proposePolicy(manifest({ scripts })).verify).toEqual(verify);
});

test.each([
  ['file:packages/core', ['npm ci --ignore-scripts']],
  ['file:vendor/core.tgz', []],
])('an old lock file of npm that names %s', (version, install) => {
  const lock = JSON.stringify({ dependencies: { core: { version } } }, null, 2);
  expect(proposePolicy({ ...manifest({ workspaces: ['packages/*'] }), 'package-lock.json': lock }).install).toEqual(
    install,
  );
});
