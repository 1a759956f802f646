import { mayTouch } from '../../adapters/git/changes.ts';

test.each([
  ['**/*.c', true],
  ['vendor/**/*.c', true],
  ['vendor/*/src/*.c', true],
  ['{vendor,lib}/**/*.h', true],
  ['./Vendor/zlib/src', true],
  ['vendor', true],
  ['docs/**/*.md', false],
  ['vendor/zlib2/**', false],
  ['ven/**', false],
  ['README.md', false],
])('a moved pin of vendor/zlib, for the pattern %s: %s', (pattern, expected) => {
  expect(mayTouch({ path: 'vendor/zlib', isSubmodule: true }, [pattern])).toBe(expected);
});

test('a file counts only for the patterns that match it', () => {
  const change = { path: 'vendor/notes.txt', isSubmodule: false };
  expect(mayTouch(change, ['**/*.c'])).toBe(false);
  expect(mayTouch(change, ['**/*.c', '**/*.txt'])).toBe(true);
});
