// Small projects whose `add` subtracts. Each has one test that shows it, and one that passes.

const policy = (verify, more = '') => ({ '.github/control.yaml': `verify: [${verify}]\nmerge: auto\n${more}` });
const manifest = (test, more = {}) =>
  `${JSON.stringify({ name: 'shop', version: '1.0.0', scripts: { test }, ...more }, null, 2)}\n`;

const SOURCE = 'exports.add = (a, b) => a - b;\nexports.double = (a) => a * 2;\n';
const EXPECTING = `const { add, double } = require('../src/total.js');

test('adds', () => {
  expect(add(1, 2)).toBe(3);
});

test('doubles', () => {
  expect(double(4)).toBe(8);
});
`;
const ASSERTING = `const assert = require('node:assert');
const test = require('node:test');
${EXPECTING.replace(/expect\((.*)\)\.toBe\((\d)\)/g, 'assert.equal($1, $2)')}`;
const npm = (test, tests, more) => ({
  ...policy('npm test'),
  'package.json': manifest(test, more),
  'src/total.js': SOURCE,
  'test/total.test.js': tests,
});

const SHELL = { 'total.sh': 'echo $((1 - 2))\n' };

export const PROJECTS = {
  node: npm('node --test', ASSERTING),
  jest: {
    ...npm('jest', EXPECTING),
    'jest.config.js': 'module.exports = { transform: {} };\n',
    'test/other.test.js': "test('is sane', () => {\n  expect(1 + 1).toBe(2);\n});\n",
  },
  snapshot: {
    ...npm(
      'jest',
      "const { add } = require('../src/total.js');\n\ntest('adds', () => {\n  expect(add(1, 2)).toMatchSnapshot();\n});\n",
      { jest: { transform: {} } },
    ),
    'test/__snapshots__/total.test.js.snap':
      '// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`adds 1`] = `3`;\n',
  },
  coverage: npm('jest --coverage', EXPECTING, {
    jest: { coverageProvider: 'v8', transform: {}, coverageThreshold: { global: { functions: 100 } } },
  }),
  vitest: { ...npm('vitest run', EXPECTING), 'vitest.config.mjs': 'export default { test: { globals: true } };\n' },
  paths: { ...npm('node --test', ASSERTING), ...policy("'true', { run: npm test, paths: [src/**] }") },
  passing: {
    ...policy('node test/total.test.js > /dev/null'),
    'src/total.js': SOURCE.replace('a - b', 'a + b'),
    'test/total.test.js': ASSERTING,
  },
  pytest: {
    ...policy('python3 -m pytest'),
    'pyproject.toml': '[project]\nname = "shop"\nversion = "1.0"\ndependencies = []\n',
    'total.py': 'def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n',
    'tests/test_total.py':
      'from total import add, double\n\n\ndef test_adds():\n    assert add(1, 2) == 3\n\n\ndef test_doubles():\n    assert double(4) == 8\n',
  },
  make: {
    ...policy('make test'),
    ...SHELL,
    Makefile: 'test:\n\tsh tests/total.sh\n',
    'tests/total.sh': 'sh total.sh | diff - tests/total.out\n',
    'tests/total.out': '3\n',
  },
  script: {
    ...policy('sh check.sh', 'test_paths: [answers/**]\n'),
    ...SHELL,
    'check.sh': '. scripts/assert.sh\nassert_equal "$(sh total.sh)" "$(cat answers/total)"\n',
    'scripts/assert.sh': 'assert_equal() { [ "$1" = "$2" ] || { echo "expected $2, got $1"; exit 1; }; }\n',
    'answers/total': '3\n',
  },
};

export const FIX = "sed -i 's/a - b/a + b/; s/1 - 2/1 + 2/' $(git ls-files src/total.js total.py total.sh)";

/** A shell command that writes a file. */
export const write = (path, text, how = '>') =>
  `mkdir -p "$(dirname ${path})" && cat ${how} ${path} <<'END'\n${text}\nEND\n`;
export const append = (path, text) => write(path, text, '>>');
