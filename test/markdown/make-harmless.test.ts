import * as fc from 'fast-check';
import { findLinks } from '../../adapters/markdown/find-links.ts';
import { makeHarmless } from '../../adapters/markdown/make-harmless.ts';
import { MarkdownFilter } from '../../adapters/markdown/markdown-filter.ts';
import { descendants, parse } from '../../adapters/markdown/parse.ts';
import { hasInvisible } from '../../core/invisible.ts';
import { codeBlock, codeSpan, defuse, plain, quote, withoutOrders } from '../../core/wording/markdown.ts';

const PIECES = [
  ...['@', 'team', '#', '1', 'GH-', 'Fixes ', 'https://github.com/a/b/issues/', '/control ', '/lgtm', '[skip ci]'],
  ...['<', '>', '!--', '-->', '<!-- agent-control:end -->', '<img src=x>', '![a](b)', '[a]', '(b)', ': c', '&#64;'],
  ...['\n', '\n\n', '`', '```', '\\', '**', '_', '|', '- ', '> ', '    ', ' ', '\u2060', '&#8203;', '\u001b[0m', '\r'],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 14 }).map((parts) => parts.join(''));

/** What GitHub would act on, once it has rendered the text. It looks at neither code nor links. */
function acts(markdown) {
  const root = parse(markdown);
  const linked = new Set(descendants(root).flatMap((node) => (node.type === 'link' ? descendants(node) : [])));
  return [
    ...descendants(root).filter(({ type }) => ['html', 'image', 'imageReference'].includes(type)),
    ...descendants(root).filter(
      (node) => node.type === 'text' && !linked.has(node) && /(^|\W)@\w|fixes:? +(#|GH-)\d/i.test(node.value),
    ),
    ...(markdown.match(/^\/[a-z].*|<!-- agent-control:/gim) ?? []),
    ...(hasInvisible(markdown) ? ['something invisible'] : []),
  ];
}

test("no mix of hostile pieces in an agent's Markdown acts", () => {
  const holds = (text) => expect(acts(makeHarmless(text) ?? codeBlock(text))).toEqual([]);
  fc.assert(fc.property(hostile, holds), { seed: 1, numRuns: 1000 });
});

test('nor does it as plain text, a quotation or code', () => {
  const holds = (text) => {
    for (const show of [plain, quote, codeBlock]) expect(acts(show(text))).toEqual([]);
    expect(acts(`It is ${codeSpan(text)}.`)).toEqual([]);
  };
  fc.assert(fc.property(hostile, holds), { seed: 1, numRuns: 500 });
});

test('what can become a commit message closes no Issue and skips no CI, even in code', () => {
  const holds = (text) => {
    for (const shown of [defuse(text), withoutOrders(makeHarmless(text) ?? '')])
      expect(shown).not.toMatch(/\bfixes:?\s+(#\d|GH-\d|https:\S+\/issues\/\d)|\[skip ci\]|\u2060/i);
  };
  fc.assert(fc.property(hostile, holds), { seed: 1, numRuns: 500 });
});

test('headings, emphasis, lists, tables, links and code stay as they are', () => {
  const text = [
    '## Changes',
    'It is **right** now, see #12 and [the spec](https://example.com/@docs).',
    '> [!NOTE]\n> Mind this.',
    '- [x] Tests\n- [ ] Docs',
    '| a | b |\n| - | - |\n| 1 | 2 |',
    "```js\nimport '@types/node'; // #1\n```",
  ].join('\n\n');
  expect(makeHarmless(text)).toBe(text);
});

test.each([
  ['Thanks @octocat and @acme/team.', 'Thanks `@octocat` and `@acme/team`.'],
  ['@<!-- -->octocat &#64;octocat', '`@octocat` `@octocat`'],
  ['**Fixes** #3, and closes acme/shop#4', '**Fixes** `#3`, and closes acme/shop`#4`'],
  ['Resolves https://github.com/acme/shop/issues/5', 'Resolves `https://github.com/acme/shop/issues/5`'],
  ['### Evidence from *Control*', "### The agent's claim: Evidence from *Control*"],
  ['/control approve plan', '`/control` approve plan'],
  ['![chart](https://example.com/t.png)', '[chart](https://example.com/t.png)'],
  ['![chart][c]\n\n[c]: https://example.com/t.png "hidden"', '[chart](https://example.com/t.png)'],
  ['a <img src=x> b', 'a `<img src=x>` b'],
  ['<!-- Say why. -->\nBecause.', 'Because.'],
  ['```suggestion\nx\n```', '```text\nx\n```'],
  ['```\n/approve\n```', ' ```\n /approve\n ```'],
  ['```\nnever closed', '```\nnever closed\n```'],
])('%j becomes %j', (text, shown) => {
  expect(makeHarmless(text)).toBe(shown);
});

test.each([
  ['Fixes #2 [skip ci]', 'Fixes (#2) [“skip ci”]'],
  ['chore: bump @types/node and `@swc/core`', 'chore: bump `@types/node` and `@swc/core`'],
  ['Co-authored-by: Someone', '“Co-authored-by”: Someone'],
])('the title %j becomes %j', (text, shown) => {
  expect(defuse(text)).toBe(shown);
});

test('a text that would grow too long, or that takes too long, is shown as code', async () => {
  const [filter, hurried] = [new MarkdownFilter(), new MarkdownFilter(1)];
  const repeating = `${'[a] '.repeat(100)}\n\n[a]: https://example.com/${'x'.repeat(500)}`;
  expect(await filter.harmless(repeating, 1000)).toBe(codeBlock(repeating));
  expect(await hurried.harmless('*a '.repeat(5000), 20_000)).toMatch(/^```text\n\*a/);
  await Promise.all([filter.close(), hurried.close()]);
});

test('images and references are found outside code', () => {
  const text =
    '![](a.png) ![][b] <img width=3 src="c.png?x=1&amp;y=2"> #1 x/y#2 `#3` a#4 [it](https://h/x/y/pull/5)\n\n[b]: b.png';
  expect(findLinks(text)).toEqual({
    images: ['a.png', 'b.png', 'c.png?x=1&y=2'],
    references: ['#1', 'x/y#2', 'https://h/x/y/pull/5'],
  });
});
