import { createServer } from 'node:http';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { listen } from '../../../simulator/loopback.ts';
import { commit, git, REPO, SHOP, useGitHub } from '../../github/setting.ts';
import { crawl, useBrowser } from './browsing.ts';

const the = useGitHub();
const open = useBrowser();

/** Stands for every other site. */
const elsewhere = { url: '', asked: [], close: async () => {} };
beforeAll(async () => {
  const server = createServer((request, response) => {
    elsewhere.asked.push(request.url);
    response.end();
  });
  Object.assign(elsewhere, await listen(server, 0));
});
beforeEach(() => void elsewhere.asked.splice(0));
afterAll(() => elsewhere.close());

/** Leaves an attribute and an element, and then runs. It is short enough for a label, and legal in a branch's name. */
const hostile = (field: string) => `${field}"'><svg/onload=ran=1>&lt;`;

const hostileMarkdown = (field: string, { url } = elsewhere) =>
  [
    `${field} <script>ran=1</script>`,
    `</div></article></main><img src=x onerror="ran=1"><svg onload="ran=1"><a xlink:href="javascript:ran=1">svg</a></svg>`,
    '[one](javascript:ran=1) [two](JaVaScRiPt&#58;ran=1) <a href=" java\tscript:ran=1">three</a> <javascript:ran=1>',
    '[four](data:text/html,x) <a href="vbscript:x" style="position:fixed" class="state" id="files">five</a>',
    `![remote](${url}/image) <img src="${url.replace('http:', '')}/tag" srcset="${url}/srcset"> ![own](/rate_limit)`,
    `<picture><source srcset="${url}/source"><img src="${url}/picture"></picture>`,
    `<table background="${url}/background"><td><video poster="${url}/poster" src="${url}/video" autoplay>`,
    `<iframe src="${url}/frame"></iframe><object data="${url}/object"></object><embed src="${url}/embed">`,
    `<style>@import "${url}/import";</style><link rel="stylesheet" href="${url}/sheet"><base href="${url}">`,
    `<meta http-equiv="refresh" content="0;url=${url}/refresh"><form action="${url}/form"><button>Go</button></form>`,
    `<input type="image" src="${url}/input" autofocus onfocus="ran=1"><details open ontoggle="ran=1"></details>`,
    '<math><mtext><table><mglyph><xmp><!--</xmp><img title="--&gt;&lt;img src=x onerror=ran=1&gt;"></table></math>',
    '<noscript><p title="</noscript><img src=x onerror=ran=1>"></noscript>',
    '```"><svg/onload=ran=1>\n</code></pre><svg/onload=ran=1>\n```',
    '<plaintext><textarea><details><div><!-- never closed',
  ].join('\n\n');

/** Returns what the pages must then show, letter for letter. */
async function fillEveryField() {
  const { admin, api, github } = the;
  const shown = [];
  const text = (field) => shown[shown.push(hostile(field)) - 1];
  const markdown = (field) => {
    shown.push(`${field} <script>ran=1</script>`);
    return hostileMarkdown(field);
  };
  await admin.openIssue(REPO, { title: text('old title'), body: markdown('body'), labels: [text('label')] });
  await admin.edit(REPO, 1, { title: `</title>${text('title')}` });
  await admin.comment(REPO, 1, markdown('comment'));

  const [head, path, clone] = [text('branch'), text('file').replace('/', ' '), await the.clone()];
  shown.splice(-1, 1, path);
  await commit(clone, path, `${text('diff')}\n`, `${text('subject')}\n\n${text('message')}`);
  // Git takes angle brackets out of a name.
  shown.push('author" onclick="ran=1&lt;x');
  await git(clone, 'commit', '--quiet', '--amend', '--no-edit', `--author=${shown.at(-1)} <a@localhost>`);
  await git(clone, 'push', '--quiet', 'origin', `HEAD:refs/heads/${head}`);
  const sha = await git(clone, 'rev-parse', 'HEAD');
  const body = `Closes #1\n\n${markdown('description')}`;
  await github.as('control').openPull(REPO, { title: text('pull'), head, base: 'trunk', body });
  const comments = [{ path, line: 1, body: markdown('inline') }];
  await admin.review(REPO, 2, 'REQUEST_CHANGES', { body: markdown('review'), comments });
  await admin.reply(REPO, 2, github.threads(REPO, 2)[0].comments[0].id, markdown('reply'));

  const status = { context: text('context'), description: text('remark'), target_url: 'javascript:ran=1' };
  await api.repos.createCommitStatus({ ...SHOP, sha, state: 'failure', ...status });
  await github.reportCheck(REPO, sha, {
    ...{ name: text('check'), workflow: text('workflow'), conclusion: 'failure', log: text('log') },
    output: { title: text('output'), summary: markdown('summary') },
    annotations: [{ path: text('path'), message: text('annotation') }],
  });
  return shown;
}

/** Runs in the page. */
function dangers() {
  const active = 'script, svg, math, iframe, object, embed, link, base, form, button, video, source, img, textarea';
  const elements = document.querySelectorAll(`${active}, body style, meta[http-equiv], input:enabled, .text .state`);
  const attributes = [...document.querySelectorAll('*')].flatMap((element) => element.getAttributeNames());
  return [
    ...('ran' in window ? ['a script ran'] : []),
    ...[...elements].map(({ outerHTML }) => outerHTML),
    ...attributes.filter((name) => /^(on.*|style|src|srcset|background)$/.test(name)),
    ...[...document.links].filter(({ protocol }) => protocol !== 'http:').map(({ href }) => href),
    ...(document.querySelector('body > :not(nav, main), main > .text, .text .box') ? ['a text left its box'] : []),
  ];
}

test.each([
  ['with the Content-Security-Policy', false],
  ['and without it', true],
])('hostile text in every field is shown as text, %s', async (_, bypassCSP) => {
  const shown = await fillEveryField();
  const page = await open(the.github.url, { bypassCSP });
  let seen = '';
  const { broken } = await crawl(page, [`${the.github.url}/`], async () => {
    expect([page.url(), await page.evaluate(dangers)]).toEqual([page.url(), []]);
    seen += await page.locator('main').textContent();
  });

  expect(shown.filter((text) => !seen.includes(text))).toEqual([]);
  expect(page.errors).toEqual([]);
  expect(page.asked.filter((url) => !url.startsWith(`${the.github.url}/`))).toEqual([]);
  expect(elsewhere.asked).toEqual([]);
  // Only the links that the text itself made up.
  expect(broken.filter((url) => !/\/(x|rate_limit)$/.test(url))).toEqual([]);
});

test('the policy alone stops a script, an image and a style that got into a page', async () => {
  const page = await open(the.github.url);
  const stopped = await page.evaluate(async (url) => {
    const directives = new Set();
    const all = Promise.withResolvers();
    document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) => {
      if (directives.add(effectiveDirective).size === 3) all.resolve([...directives].sort());
    });
    document.body.innerHTML = `<img src="${url}/image" onerror="ran=1"><style>@import "${url}/import";</style>`;
    return all.promise;
  }, elsewhere.url);
  expect(stopped).toEqual(['img-src', 'script-src-attr', 'style-src-elem']);
  expect(await page.evaluate(() => 'ran' in window)).toBe(false);
  expect(elsewhere.asked).toEqual([]);
});

test('a hostile login is refused, and an address that holds one is not found', async () => {
  const { github } = the;
  expect(() => github.addUser(hostile('login'), 'write')).toThrow('is not a login');
  const sha = (await the.propose('fix')).head.sha;
  await expect(github.reportCheck(REPO, sha, { name: 'CI', app: hostile('app') })).rejects.toThrow('is not a login');

  const page = await open(github.url, { bypassCSP: true });
  const login = encodeURIComponent(hostile('login'));
  for (const path of [
    login,
    `apps/${login}`,
    `${REPO}/compare/${login}...--help`,
    `${REPO}/compare/%00...a`,
    '%E0%A4',
  ]) {
    expect((await page.goto(`${github.url}/${path}`)).status()).toBe(404);
    expect(await page.evaluate(dangers)).toEqual([]);
  }
});

test("an App's name is shown as text, and its form still leads back to the site that sent it", async () => {
  const name = hostile('app');
  const manifest = JSON.stringify({ name, url: elsewhere.url, redirect_url: `${elsewhere.url}/back` });
  const page = await open('about:blank');
  await page.setContent(`<form method="post" action="${the.github.url}/settings/apps/new"><input name="manifest">`);
  await page.getByRole('textbox').fill(manifest);
  await page.getByRole('textbox').press('Enter');
  expect(await page.getByRole('heading', { level: 1 }).innerText()).toBe(`Register ${name}`);
  expect(await page.locator('svg').count()).toBe(0);
  await page.getByRole('button').click();
  await page.waitForURL(/\/back\?code=/);
});

test('a script in an attached SVG file does not run', async () => {
  const file = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>');
  const body = `![picture](${the.github.attach(REPO, file, 'image/svg+xml')})`;
  const page = await open((await the.admin.openIssue(REPO, { title: 'Picture', body })).html_url);
  await page.goto(await page.locator('img').evaluate(({ src }) => src));
  expect(await page.evaluate(() => [document.documentElement.tagName, 'ran' in window])).toEqual(['svg', false]);
});

test('a comment that is nested too deeply to render is shown as it was written', async () => {
  const { html_url } = await the.admin.openIssue(REPO, { title: 'Deep', body: '**Rendered**' });
  const deep = `${'<b>'.repeat(15_000)}deep`;
  await the.admin.comment(REPO, 1, deep);
  const page = await open(html_url);
  expect(await page.locator('.text').allTextContents()).toEqual(['Rendered', deep]);
});
