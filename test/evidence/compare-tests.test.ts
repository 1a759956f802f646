import { compareTests } from '../../core/evidence/compare-tests.ts';
import { emptyReport, readOutput } from '../../core/evidence/runner-output.ts';
import { isTestPath, looksLikeTest } from '../../core/evidence/test-files.ts';

const JS = `describe('total', () => {
  test('adds', () => {
    expect(add(1, 2)).toBe(3);
  });
  it("doubles", async () => {
    expect(await double(4)).toBe(8);
  });
});
test('rounds', () => expect(round(1.5)).toBe(2));
`;
const PY = `import pytest


class TestTotal:
    def test_adds(self):
        assert add(1, 2) == 3


@pytest.mark.parametrize(
    "value",
    [1, 2],
)
def test_doubles(value):
    assert double(value) == value * 2
`;
const SH = '[ "$(sh total.sh 1 2)" = 3 ] || { echo "the total is wrong"; exit 1; }\n';
const FILES = { js: ['a.test.js', JS], py: ['test_a.py', PY], sh: ['check.sh', SH] };

function compare(kind, edit) {
  const [path, before] = FILES[kind];
  const after = edit(before);
  expect(after).not.toBe(before);
  const { kept: _, edited: __, ...changes } = compareTests([{ path, before, after, isTest: true }]);
  const found = Object.entries(changes).filter(([, tests]) => tests.length > 0);
  return Object.fromEntries(found.map(([change, tests]) => [change, tests.map(({ name }) => name).join()]));
}

const swap = (from, to) => (text) => text.replace(from, to);
const add = (more) => (text) => text + more;

test.each([
  ['js', 'a skipped group', swap('describe(', 'describe.skip('), { skipped: 'adds,doubles' }],
  ['js', 'xit', swap('it("', 'xit("'), { skipped: 'doubles' }],
  ['js', '.only on a group', swap('describe(', 'describe.only('), { skipped: 'rounds' }],
  ['js', 'a new test with .only', add("test.only('x', () => {});"), { added: 'x', skipped: 'adds,doubles,rounds' }],
  ['js', 'a condition', swap("test('adds'", "test.skipIf(isCi())('adds'"), { skipped: 'adds' }],
  ['js', 'an early return', swap('expect(add', 'return;\n    expect(add'), { skipped: 'adds' }],
  ['js', 'a line comment', swap("test('rounds'", "// test('rounds'"), { removed: 'rounds' }],
  ['js', 'a block comment', swap(/test\('adds.*?\}\);/s, '/* $& */'), { removed: 'adds' }],
  ['js', 'an empty body', swap('expect(add(1, 2)).toBe(3);', ''), { removed: 'adds' }],
  [
    'js',
    'another test in its place',
    swap(/'rounds.*/, "'x', () => expect(true).toBe(true));"),
    { added: 'x', removed: 'rounds' },
  ],
  ['js', 'a new title', swap("'adds'", "'sums'"), {}],
  ['js', 'a helper for the assertion', swap('expect(add(1, 2)).toBe(3)', 'expectSum(1, 2, 3)'), {}],
  ['js', 'Windows line ends and other quotes', (text) => text.replaceAll('\n', '\r\n').replaceAll("'", '"'), {}],
  [
    'js',
    'a table',
    swap(/test\('rounds.*/, "test.each([[1.5, 2]])('rounds %s', (a, b) => expect(round(a)).toBe(b));"),
    {},
  ],
  ['js', 'a new test that is skipped', add("test.skip('later', () => {});"), {}],
  ['js', 'an option named skip', swap('add(1, 2)', 'add(1, 2, { skip: 5 }, { skip: offset })'), {}],
  ['js', "a regular expression's test", swap('expect(add', "/a/.test('b'); expect(add"), {}],
  ['py', 'a skipped class', swap('class', '@pytest.mark.skip\nclass'), { skipped: 'test_adds' }],
  ['py', 'a mark above a long decorator', swap('@pytest', '@pytest.mark.xfail\n@pytest'), { skipped: 'test_doubles' }],
  ['py', 'a skipped file', add('\npytestmark = pytest.mark.skip\n'), { skipped: 'test_adds,test_doubles' }],
  ['py', 'a name that is not collected', swap('def test_adds', 'def _test_adds'), { removed: 'test_adds' }],
  ['py', 'pass', swap('assert add(1, 2) == 3', 'pass'), { removed: 'test_adds' }],
  [
    'py',
    'a new test for one platform',
    add('\n\n@pytest.mark.skipif(WINDOWS, reason="")\ndef test_x():\n    assert x()\n'),
    {},
  ],
  ['js', 'another assertion', swap('expect(add', 'expect(add(0, 0)).toBe(0);\n    expect(add'), { added: 'adds' }],
  [
    'js',
    'a glob in JSX',
    swap('describe(', "test('shows', () => render(<b>src/*</b>));\ndescribe("),
    { added: 'shows' },
  ],
  [
    'py',
    'a fixture that can skip',
    add('\n\n@pytest.fixture\ndef np():\n    return pytest.importorskip("numpy")\n'),
    {},
  ],
  ['py', 'a row that can be skipped', swap('[1, 2]', '[1, 2, pytest.param(3, marks=pytest.mark.skipif(WINDOWS))]'), {}],
  ['sh', 'exit 0 at the top', (text) => `exit 0\n${text}`, { skipped: '' }],
  ['sh', 'true', () => 'true\n', { removed: '' }],
  ['sh', 'another case', add('sh total.sh 0 0 | grep 0\n'), { added: '' }],
])('%s: %s', (kind, _, edit, expected) => {
  expect(compare(kind, edit)).toEqual(expected);
});

test('a test that moves to another file is kept, and a helper that goes is no test', () => {
  const { removed, added } = compareTests([
    { path: 'a.test.js', before: JS, after: undefined, isTest: true },
    { path: 'b.test.js', before: undefined, after: JS, isTest: true },
    { path: 'test/helper.js', before: 'export const two = 2;', after: undefined, isTest: false },
  ]);
  expect({ removed, added }).toEqual({ removed: [], added: [] });
});

test.each([
  ['Jest', 'Test Suites: 2 passed, 2 total\nTests:       1 skipped, 12 passed, 13 total\n', { passed: 12 }],
  ['Vitest', ' Test Files  1 passed (1)\n      Tests  1 skipped | 4 passed (5)\n', { passed: 4 }],
  ['Node, twice', 'ℹ pass 2\n# pass 3\n', { passed: 5 }],
  [
    'pytest',
    '=== 1 failed, 7 passed in 0.12s ===\nFAILED test_a.py::test_b\n',
    { passed: 7, failures: ['FAILED test_a.py::test_b'] },
  ],
  ['pytest -q', '7 passed, 1 warning in 0.12s\n', { passed: 7 }],
  [
    'pnpm -r',
    'packages/a test: not ok 1 - adds\n@shop/b:test:unit: # pass 3\n',
    { passed: 3, failures: ['not ok 1 - adds'] },
  ],
  ['a log', '  ● Console\nERROR could not connect\n', {}],
  ['Mocha', '  9 passing (12ms)\n', { passed: 9 }],
  ['a threshold', 'ERROR: Coverage for lines (80%) does not meet global threshold (90%)\n', { lacksTests: true }],
])('reads the output of %s', (_, output, expected) => {
  const report = emptyReport();
  readOutput(report, output);
  expect(report).toEqual({ ...emptyReport(), ...expected });
});

test('tests are known by their paths, and source with a similar name is not', () => {
  const tests = ['a/integration-tests/x.js', 'src/testUtils.ts', 'src/a.e2e.ts', 'spec/a.rb', 'test.js', 'a/b_test.go'];
  const source = ['src/abTest.js', 'src/spec.js', 'src/pkg/specs/a.py', 'api/openapi.spec.yaml', 'core/test-cases.ts'];
  expect([...tests, ...source].filter(isTestPath)).toEqual(tests);
});

test('the receipt and a reproduction also count the names that only a test or its look-alike has', () => {
  const tests = ['total-test.js', 'TotalTest.java', 'test/a.js'];
  expect([...tests, 'src/total.js'].filter(looksLikeTest)).toEqual(tests);
});
