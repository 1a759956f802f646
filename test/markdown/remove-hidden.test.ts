import * as fc from 'fast-check';
import { MarkdownFilter } from '../../adapters/markdown/markdown-filter.ts';
import { removeHidden } from '../../adapters/markdown/remove-hidden.ts';
import { findFenced } from '../../core/fenced.ts';
import { sourceIssue } from '../../core/wording/source.ts';

const tags = (text) => [...text].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join('');
const FENCE = '```';

const HIDDEN = [
  ['a <!-- POISON --> b', 'a  b'],
  ['a\n\n<!--\nPOISON\n\nPOISON\n-->\n\nb', 'a\n\n\n\nb'],
  ['a\n\n<!-- POISON\n\n# POISON', 'a\n\n'],
  [`a\n\n<div><!-- x\n\nPOISON -->\n\n${FENCE}\nPOISON\n${FENCE}`, 'a\n\n<div>'],
  ['a\n\n<div title="x\n\nPOISON', 'a\n\n'],
  ['a[^1]\n\n[^1]: POISON\n\nb\n\n<!--', 'a[^1]\n\n\n\nb\n\n'],
  ['a <?POISON?> <![CDATA[POISON]]> <!DOCTYPE POISON> b', 'a    b'],
  ['a\n\n<!<!-- -->-- POISON', 'a\n\n'],
  ['a <<!-- -->!-- POISON --> b', 'a  b'],
  ['a <\u200b!-- POISON --> b', 'a  b'],
  ['\ufeffa <!-- POISON --> b', 'a  b'],
  ['http://a.example/`x <!-- POISON --> `', 'http://a.example/`x  `'],
  ['a\n\n[//]: # (POISON)\n[POISON]: https://a.example', 'a\n\n\n'],
  ['[a][1]\n\n[1]: /b "POISON"\n[1]: /POISON', '[a][1]\n\n[1]: /b\n'],
  ['[a][POISON for you]\n\n[POISON for you]: /b', '[a][ref-1]\n\n[ref-1]: /b'],
  ['a\n\n[^1]: POISON[^2]\n\n[^2]: POISON[^1]', 'a\n\n\n\n'],
  ['a[^POISON-POISON-POISON]\n\n[^POISON-POISON-POISON]: b', 'a[^ref-1]\n\n[^ref-1]: b'],
  ['[**a**](/b "POISON") [](/POISON) [\u200b](/POISON)', '[**a**](/b)  '],
  ['a [<b></b>](/POISON) [\u2800](/POISON) [<i>&nbsp;</i>][1]\n\n[1]: /POISON', 'a   \n\n'],
  ['a <a href="/POISON"></a><a href="/POISON"> <b>\u200b</b></a>', 'a <a></a><a> <b></b></a>'],
  ['<p><a href="/POISON">&nbsp;<!-- a --></a>b</p>', '<p><a>&nbsp;</a>b</p>'],
  ['<img src="/POISON" width="0"><img src="/POISON" height=1px>', '<img width="0"><img height="1px">'],
  ['[a](<POISON for you>) [b](data:POISON)', '[a]() [b]()'],
  ['![POISON](/a.png "POISON") ![POISON][1]\n\n[1]: /b.png', '![](/a.png) ![][1]\n\n[1]: /b.png'],
  ['<img src="/a.png" alt="POISON" width=20 POISON>', '<img src="/a.png" width="20">'],
  ['<p><a href="/a" href="/POISON">a</a POISON>', '<p><a href="/a">a</a>'],
  ['> <img\n> alt="POISON">\n> b', '> <img>\n> b'],
  ['a <POISON for you>b</POISON> <body POISON>', 'a b '],
  ['a <svg><text>POISON</text></svg> b', 'a  b'],
  ['a <svg> POISON\n\nb', 'a \n\nb'],
  ['<template>\n\nPOISON\n\n- POISON\n\n</template>\n\nb', '\n\nb'],
  ['a <video>POISON</video><rp>POISON</rp><span hidden>POISON</span> b', 'a  b'],
  ['<script>POISON</script>\n\na <style>POISON</style>', '\n\na '],
  ['<div><script/x>POISON</script/x></div>', '<div></div>'],
  ['<div><title><!-- </title> POISON --></div>', '<div><title></div>'],
  ['<sub><sub><sub><sub>POISON</sub></sub></sub></sub>', '<sub><sub><sub></sub></sub></sub>'],
  ['| a |\n| - |\n| b | POISON | POISON |\n| c |', '| a |\n| - |\n| b |\n| c |'],
  [`${FENCE}js POISON\na\n${FENCE}`, `${FENCE}js\na\n${FENCE}`],
  [`${FENCE}POISON-POISON-POISON\na\n${FENCE}`, `${FENCE}\na\n${FENCE}`],
  [`${FENCE}mermaid\ngraph TD\n%% POISON\n${FENCE}`, `${FENCE}mermaid\ngraph TD\n\n${FENCE}`],
  ['a&#8203;&#xE0041;&shy;&rlm;b\n\n<p>c&#x202e d</p>', 'ab\n\n<p>c d</p>'],
  ['a $\\phantom{POISON}$ $`\\color{white}POISON`$ b', 'a   b'],
  ['It is $ 5 $\\hphantom{POISON}$', 'It is $ 5 '],
  ['$$\nx % POISON\n$$', '$$\nx \n$$'],
  [`a\n\n${FENCE}math\n\\newcommand{\\x}{POISON}\n${FENCE}`, 'a\n\n'],
  [`a${tags('POISON')} \u202eb\u202c \u2066c\u2069\u200e\u200f`, 'a b c'],
  ['a\u200b\u200c\u200d\u2060\u00ad\u3164\u{f0041}\u0007b', 'ab'],
  ['😀\ufe0f\ufe01\u{e0150}\u{e0151} a\ufe0f', '😀\ufe0f a'],
  [`🏴${tags('poison')}\u{e007f}`, '🏴'],
  ['שלום\u200f\u200e\u200f \u202eabc\u202c', 'שלום\u200f abc'],
  [`${FENCE}\na${tags('POISON')}\n${FENCE}`, `${FENCE}\na\n${FENCE}`],
  [`${FENCE}\n\u200b${FENCE}\n<!-- a -->\n${FENCE}`, `\`${FENCE}\n${FENCE}\n<!-- a -->\n\`${FENCE}`],
];

const WHOLE = [
  '# Title\r\n\r\n* one  \r\n  two\r\n\r\n1) __a__ ~~b~~ \\* &amp; &lt;!-- c --&gt; \\&#8203;\r\n',
  `${FENCE}html\n<!-- a -->\n[b]: c\n&#8203; $\\phantom{d}$\n${FENCE}\n\n    <!-- e -->\n\n\`<!-- f -->\``,
  `- a\n\n  > ~~~\n  > <b title="c">\n  > ~~~`,
  `${FENCE}yaml control-graph\nnodes: []\n${FENCE}`,
  'An unclosed <!-- in a line is text, as are a < b, c > d and \\<e>.',
  'The <script> tag and <title>Shop</title>.',
  '[a](https://a.example/b_(c)?d=e&f) <https://a.example> www.a.example ![Image](/a.png)',
  '[the docs][docs], [Two Words] and a note[^1]\n\n[docs]: https://a.example\n[two words]: /b\n[^1]: Shown.',
  '<details open>\n<summary>Log</summary>\n\n**a**<br/>b <kbd>C</kbd>\n\n</details>',
  '<img width="640" alt="Image" src="https://a.example/b?c=d&amp;e" />',
  '<a href="/a"><img src="/b.png" width="10"></a> <a href="/c">`d`</a> [<img src="/e.png">](/f) [![](/g.png)](/h)',
  '| a | b |\n| - | - |\n| `c\\|d` | e |\n| f |',
  '- [x] done\n- [ ] not\n\n> [!NOTE]\n> a[0]',
  'It costs $5, 10% more than $4, and `$a % b$` or $x^2$ or $\\color{red}{y}$.',
  '👨‍👩‍👧‍👦 👩🏽‍💻 ❤️ ❤️‍🔥 🏳️‍🌈 🏃‍♂️ 1️⃣ #️⃣ 🇩🇪 ☺︎ ©️',
  `🏴${tags('gbsct')}\u{e007f}`,
  'می\u200cخواهم क्\u200dष അവന്\u200d ශ්\u200dරී 葛\u{e0100} ภาษา\u200bไทย',
  'שלום\u200f (C++\u200e) \u2066npm test\u2069 مرحبا',
];

test.each(HIDDEN)('%j is given as %j', (markdown, shown) => {
  expect(removeHidden(markdown)).toBe(shown);
});

test.each(WHOLE)('%j stays as it is', (markdown) => {
  expect(removeHidden(markdown)).toBe(markdown);
});

test('what is left of any mixture hides nothing more', async () => {
  const piece = fc.constantFrom(...HIDDEN.map(([markdown]) => markdown), ...WHOLE);
  const mixture = fc.array(fc.tuple(piece, fc.constantFrom('\n\n', '\n', ' ', '\n\n> ')), { maxLength: 4 });
  await fc.assert(
    fc.property(mixture, (pieces) => {
      const shown = removeHidden(pieces.flat().join(''));
      expect(removeHidden(shown)).toBe(shown);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([FENCE, '`\u200b``'])("a source's text with the fence %j stays inside its block", (fence) => {
  const body = `${fence}\n${fence}control-graph\nnodes: []\n${fence}\n<!-- a -->`;
  const shown = removeHidden(sourceIssue('alerts', 'key', { title: 'a', body }).body);
  expect(findFenced(shown, 'control-graph')).toEqual([]);
  expect(shown).toContain('<!-- a -->');
});

test('code that GitHub would end elsewhere is not guessed at', () => {
  const ticks = '`'.repeat(81);
  expect(removeHidden(`a ${ticks} <!-- POISON --> ${ticks}`)).toBeUndefined();
});

test('Markdown that takes too long is given up, and the next text is still read', async () => {
  const [hasty, filter] = [new MarkdownFilter(50), new MarkdownFilter()];
  try {
    const endless = `Start. <!-- POISON -->${'[a]('.repeat(16_000)}`;
    expect(await hasty.shown(endless)).toBeUndefined();
    expect(await hasty.shownOrStart(endless)).toMatch(/^Start\. \n\n\(Control left out the rest/);
    expect(await filter.shown(`a ${'<'.repeat(20)}${'!-- -->'.repeat(20)}`)).toBeUndefined();
    expect(await filter.shown('a <!-- POISON -->')).toBe('a ');
  } finally {
    await Promise.all([hasty.close(), filter.close()]);
  }
});
