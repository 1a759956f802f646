import { expect, test } from '@jest/globals';
import { REPO, useGitHub } from '../../github/setting.ts';
import { useBrowser } from './browsing.ts';

const the = useGitHub();
const open = useBrowser();

async function show(body: string, options = {}) {
  const page = await open((await the.admin.openIssue(REPO, { title: 'Example', body })).html_url, options);
  return Object.assign(page, {
    texts: (selector) => page.locator(`.text ${selector}`).allInnerTexts(),
    links: () => page.locator('.text a').evaluateAll((all) => all.map(({ text, pathname }) => [text, pathname])),
  });
}

test('a text renders as a comment on GitHub does', async () => {
  const page = await show(
    [
      '<!-- agent-control:status -->\n### Control: in-review',
      'One line\r\nand ~~another~~  \nand a third',
      '| Check | Time |\n| - | -: |\n| `npm test` | 2 s |',
      '- [x] Done\n- [ ] Not yet',
      '> Quoted',
      '```js\nif (a < b) {\n  go();\n}\n```',
      '<details><summary>Output</summary>\n\n**Folded**\n\n</details>',
      '<sub>Small print</sub>',
    ].join('\n\n'),
  );
  expect(await page.content()).not.toContain('agent-control:status');
  expect(await page.texts('h3')).toEqual(['Control: in-review']);
  expect(await page.texts('p:has(del)')).toEqual(['One line\nand another\nand a third']);
  expect(await page.texts('td code, .text td[align=right]')).toEqual(['npm test', '2 s']);
  const boxes = page.getByRole('checkbox', { disabled: true });
  expect(await boxes.evaluateAll((all) => all.map(({ checked }) => checked))).toEqual([true, false]);
  expect(await page.texts('blockquote')).toEqual(['Quoted']);
  expect(await page.texts('pre')).toEqual(['if (a < b) {\n  go();\n}\n']);
  expect(await page.texts('sub')).toEqual(['Small print']);
  expect(await page.getByText('Folded').isVisible()).toBe(false);
  await page.getByText('Output').click();
  await page.locator('details strong').waitFor();
});

test('references become links, unless they are code or name nothing', async () => {
  const { sha } = (await the.propose('fix')).head;
  await the.admin.createBranch(REPO, 'deadbeef');
  const page = await show(
    `#1, (GH-2) ${REPO}#1 ${sha} ${sha.slice(0, 8)}. @admin [#1](/acme)
     \`#1\` \`${sha}\` #99 other/repo#1 deadbeef a#1 #1a @nobody`,
  );
  const commit = [sha.slice(0, 7), `/${REPO}/commit/${sha}`];
  expect(await page.links()).toEqual([
    ['#1', `/${REPO}/pull/1`],
    ['GH-2', `/${REPO}/issues/2`],
    [`${REPO}#1`, `/${REPO}/pull/1`],
    ...[commit, commit],
    ['@admin', '/admin'],
    ['#1', '/acme'],
  ]);
});

test('an attached image is shown, and any other is a link', async () => {
  const file = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"/>');
  const attached = the.github.attach(REPO, file, 'image/svg+xml');
  const page = await show(`![mine](${attached}) ![chart](/chart.png) [![badge](/badge.png)](/acme)`);
  expect(await page.locator('img').evaluateAll((all) => all.map(({ naturalWidth }) => naturalWidth))).toEqual([30]);
  expect(await page.links()).toEqual([
    ['Image: chart', '/chart.png'],
    ['Image: badge', '/acme'],
  ]);
});

test('a long diff is cut short, and says so', async () => {
  const sha = await the.admin.commitFile(REPO, { path: 'long.txt', content: 'line\n'.repeat(2100) });
  const page = await open(`${the.github.url}/${REPO}/commit/${sha.slice(0, 7)}`);
  expect(await page.locator('ins').count()).toBe(1999);
  expect(await page.getByText('The plain diff has').innerText()).toBe('The plain diff has 101 more lines.');
});

test.each([
  ['light', 'rgb(255, 255, 255)'],
  ['dark', 'rgb(15, 19, 24)'],
])('a pull request fits a phone, in %s', async (colorScheme, background) => {
  const long = 'w'.repeat(200);
  const body = `${long}\n\n\`\`\`\n${long}\n\`\`\`\n\n|${long}|b|\n|-|-|`;
  const { html_url } = await the.propose(long, { path: long, message: long, body });
  const page = await open(html_url, { colorScheme, isMobile: true, viewport: { width: 360, height: 700 } });
  const look = () => [document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor];
  expect(await page.evaluate(look)).toEqual([360, background]);
});
