import { spawnSync } from 'node:child_process';
import { isSameFailure } from '../../core/same-failure.ts';

const jest = (failing, passed, time) =>
  [
    ...failing.flatMap((name) => [
      `  ✕ ${name} (${time} ms)`,
      `  ● ${name}`,
      `    at Object.<anonymous> (a.test.js:${passed}:3)`,
    ]),
    `Tests: ${failing.length} failed, ${passed} passed, ${failing.length + passed} total`,
    `Time: 1.${time} s`,
  ].join('\n');
const SNAPSHOTS = ['renders a', 'renders b', 'renders c', 'renders d'];

test.each([
  ['the same tests, at other speeds and beside new ones', jest(SNAPSHOTS, 10, 5), jest(SNAPSHOTS, 12, 31), true],
  ['all but the one that the change mended', jest([...SNAPSHOTS, 'adds'], 10, 5), jest(SNAPSHOTS, 11, 5), true],
  ['other tests', jest(['adds'], 10, 5), jest(['subtracts'], 10, 5), false],
  ['another value', 'expected 3, got -1\n', 'expected 3, got 5\n', false],
  [
    'another temporary folder and port',
    'Error: /tmp/a1b/x at 127.0.0.1:40001',
    'Error: /tmp/zz9/x at 127.0.0.1:35555',
    true,
  ],
  ['no words of failure', 'golden files differ\n', 'golden files differ\n', true],
  ['silence both times', '', '', true],
  ['silence on the base only', '', 'SyntaxError', false],
])('%s', (_, onBase, onChange, isSame) => {
  expect(isSameFailure(onBase, onChange)).toBe(isSame);
});

test.each(['tap', 'spec'])(
  "node --test's %s report is told apart by its tests, not by what stands around them",
  (reporter) => {
    const failing = (...names) => {
      const input = names
        .map((name) => `require('node:test')('${name}', () => require('assert').equal(1, 2));`)
        .join('');
      return spawnSync(process.execPath, [`--test-reporter=${reporter}`], { input, encoding: 'utf8' }).stdout;
    };
    expect(isSameFailure(failing('total adds tax'), failing('total adds tax'))).toBe(true);
    expect(isSameFailure(failing('total adds tax'), failing('greeting has a name'))).toBe(false);
    expect(isSameFailure(failing('total adds tax'), failing('total adds tax', 'one', 'two'))).toBe(false);
  },
);
