import { controlSchema } from '../../src/config/control-schema.ts';
import { PROJECT_FILES, proposePolicy } from '../../src/config/propose-policy.ts';

const manifest = (fields = {}) => ({ 'package.json': JSON.stringify({ scripts: { test: 'jest' }, ...fields }) });
const NPM = 'registry.npmjs.org';
const PYPI = ['pypi.org', 'files.pythonhosted.org'];

test.each([
  ['npm', { ...manifest(), 'package-lock.json': '{}' }, ['npm ci'], ['npm test'], [NPM]],
  ['npm with no lock', manifest({ dependencies: { a: '1' } }), ['npm install --no-package-lock'], ['npm test'], [NPM]],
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
    ['uv sync --locked --all-extras'],
    ['uv run python -m pytest'],
    [...PYPI, 'own.example'],
  ],
  [
    'Poetry',
    { 'poetry.lock': 'name = "pytest"' },
    ['poetry install --no-interaction'],
    ['poetry run python -m pytest'],
    PYPI,
  ],
  [
    'pip',
    { 'requirements.txt': '--extra-index-url https://own.example/simple\nflask', 'requirements-dev.txt': 'pytest==8' },
    ['python3 -m venv .venv', '.venv/bin/pip install -r requirements.txt -r requirements-dev.txt pytest'],
    ['.venv/bin/python -m pytest'],
    [...PYPI, 'own.example'],
  ],
  [
    'a Python package with no tests in sight',
    { 'pyproject.toml': '[project]\nurl = "https://home.example"' },
    ['python3 -m venv .venv', '.venv/bin/pip install -e .'],
    [],
    PYPI,
  ],
  [
    'Cargo',
    {
      'Cargo.toml': '',
      'Cargo.lock': 'source = "registry+https://index.example/crates"\nsource = "git+https://git.example/a#1"',
    },
    ['cargo fetch --locked'],
    ['cargo test --locked'],
    ['index.crates.io', 'static.crates.io', 'git.example'],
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
])('%s', (_name, files, setup, verify, hosts) => {
  expect(PROJECT_FILES).toEqual(expect.arrayContaining(Object.keys(files)));
  expect(proposePolicy(files)).toMatchObject({ setup, verify, hosts });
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
  expect(proposePolicy(files)).toMatchObject({ basis: ['package-lock.json'], setup: ['npm ci'] });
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
    setup: ['npm ci', 'go mod download'],
    verify: ['npm test', 'go test ./...'],
  });
});
