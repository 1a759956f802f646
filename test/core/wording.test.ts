import { matcher } from '../../adapters/git/changes.ts';
import { parseCommand } from '../../core/commands.ts';
import { Redactor } from '../../core/redactor.ts';
import { codeBlock, plain } from '../../core/wording/markdown.ts';

test('ordinary prose and paths are left as they are', () => {
  const text = 'Changed total_price in .github/control.yaml (see docs/a-b.md): 1 + 2 > 0, "done"!';
  expect(plain(text)).toBe(text);
});

test('links, images, HTML and fences are shown as text', () => {
  expect(plain('![a](b) <img> &#64;x')).toBe('!\\[a\\](b) &lt;img> &`#64`;x');
  expect(codeBlock('a\n```\nb')).toBe('````text\na\n```\nb\n````');
});

test.each([
  ['/control stop', { name: 'stop' }],
  ['  /Control RETRY please\r\n', { name: 'retry' }],
  ['/control tell two\nlines', { name: 'tell', text: 'two\nlines' }],
  ['/control allow `a b/c`\r\nThanks', { name: 'allow', path: 'a b/c' }],
  ['/control tell', { name: 'unknown' }],
  ['> /control stop', undefined],
  ['Try /control stop', undefined],
  ['/controller stop', undefined],
])('%j is read as %j', (body, command) => {
  expect(parseCommand(body)).toEqual(command);
});

test.each([
  ['.github/**', '.GitHub/workflows/ci.yml', true],
  ['.github/**', '.github', true],
  ['.github/**', '.github/a\nb.yml', true],
  ['**/CODEOWNERS', 'CODEOWNERS', true],
  ['/migrations/', 'migrations/.hidden/1.sql', true],
  ['migrations', 'migrations-old/1.sql', false],
  ['!docs', 'src/a.js', false],
])('the pattern %j and the path %j match: %s', (pattern, path, expected) => {
  expect(matcher([pattern])(path)).toBe(expected);
});

test('a secret that contains another is removed whole', () => {
  const redactor = new Redactor();
  redactor.add('abcdefgh', 'abcdefgh-and-more', 'short');
  expect(redactor.scrub('abcdefgh-and-more abcdefgh short')).toBe('[secret] [secret] short');
});
