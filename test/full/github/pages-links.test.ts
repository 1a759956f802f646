import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { refusalComment } from '../../../core/wording/answers.ts';
import { REPO, SHOP, useGitHub } from '../../github/setting.ts';
import { crawl, useBrowser } from './browsing.ts';

const the = useGitHub();
const open = useBrowser();

function htmlUrls(value): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, each]) => (key === 'html_url' && each ? [each] : htmlUrls(each)));
}

test('a reader gets from the front page to an Issue, its pull request, its commit and back', async () => {
  const { admin, github } = the;
  await admin.openIssue(REPO, { title: 'Wrong total', labels: ['agent'] });
  const { head } = await the.propose('fix', { body: 'Closes #1', message: 'Round the total' });
  await admin.setStatus(REPO, head.sha, 'verify', 'success');
  await github.reportCheck(REPO, head.sha, { name: 'unit', conclusion: 'failure', log: 'Expected 3' });
  const page = await open(github.url);
  const listed = (name) => page.getByRole('region', { name }).getByRole('listitem').allInnerTexts();
  async function follow(name, path) {
    await page.getByRole('link', { name, exact: true }).first().click();
    await page.waitForURL(new RegExp(`/${REPO}${path}$`));
  }

  await follow(REPO, '');
  expect(await listed('Issues')).toEqual(['#1 Wrong total open agent']);
  expect(await listed('Pull requests')).toEqual(['#2 fix open']);
  await follow('#1 Wrong total', '/issues/1');
  await follow('#2 fix', '/pull/2');
  expect(await listed('Commits')).toEqual([expect.stringContaining(`${head.sha.slice(0, 7)} Round the total`)]);
  expect((await listed('Checks')).map((row) => row.trim())).toEqual(['success verify', 'failure unit CI']);
  expect(await page.locator('#files .diff > *').allTextContents()).toEqual([
    ...['@@ -1 +1 @@'],
    ...['1', '', '-one'],
    ...['', '1', '+fix'],
  ]);
  await follow('unit', '/actions/runs/\\d+/job/\\d+');
  expect(await page.locator('#log pre').textContent()).toBe('Expected 3');
  await follow(head.sha.slice(0, 7), `/commit/${head.sha}`);
  expect(await page.locator('ins').allTextContents()).toEqual(['+fix']);
  await follow('#2 fix', '/pull/2');
  await follow('#1 Wrong total', '/issues/1');

  const { sha } = await admin.merge(REPO, 2);
  await page.goto(`${github.url}/${REPO}/commit/${sha}`);
  expect(await page.getByText('Pull request:').innerText()).toBe('Pull request: #2 fix merged');
  await follow('#2 fix', '/pull/2');
  expect(await page.locator('ins').allTextContents()).toEqual(['+fix']);
  expect(await page.getByText('Issue:').innerText()).toBe('Issue: #1 Wrong total completed');
});

test('every html_url, and every link from there on, leads to a page', async () => {
  const { admin, api, github } = the;
  const { publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  github.addApp({ id: 7, slug: 'helper', publicKey });
  github.withdrawApp('helper', REPO, 'suspend')();
  github.addUser('copilot-pull-request-reviewer[bot]', 'write');
  await github.addRepository('acme/other', the.source);
  await admin.openIssue(REPO, { title: 'Wrong total', labels: ['agent'] });
  const { head } = await the.propose('fix/total', { body: 'Closes #1' });
  const comment = await admin.comment(REPO, 2, `@control, see ${head.sha}, #1 and #99[^1]\n\n[^1]: A note`);
  const comments = [{ path: 'total.js', line: 1, body: 'Why?' }];
  const review = await github.as('copilot-pull-request-reviewer[bot]').review(REPO, 2, 'COMMENT', { comments });
  const reply = await admin.reply(REPO, 2, github.threads(REPO, 2)[0].comments[0].id, 'Because');
  for (const id of [`comment-${comment.id}`, `review-${review.id}`, `inline-${reply.id}`])
    await github.as('control').comment(REPO, 2, refusalComment(id, 'It is unknown.'));
  await github.reportCheck(REPO, head.sha, { name: 'unit', conclusion: 'success' });
  await github.reportCheck(REPO, head.sha, { name: 'scan', app: 'scanner', conclusion: 'success' });
  await github.reportRun(REPO, head.sha, { workflow: 'Deploy', conclusion: 'action_required' });
  await admin.createBranch(REPO, 'theirs', head.sha);
  await github.openPullFromFork('none', REPO, { title: 'From a fork', head: 'theirs', base: 'trunk' });
  await admin.openIssue(REPO, { title: 'Elsewhere' });
  await github.transferIssue(REPO, 4, 'acme/other');
  await admin.addBlocker(REPO, 1, 1, 'acme/other');
  const answers = [
    await api.repos.compareCommitsWithBasehead({ ...SHOP, basehead: 'trunk...fix/total' }),
    await api.repos.getCommit({ ...SHOP, ref: head.sha }),
    await api.actions.listWorkflowRunsForRepo(SHOP),
  ];
  await admin.merge(REPO, 2);

  const page = await open(github.url);
  const { broken, paths } = await crawl(page, [`${github.url}/`, ...htmlUrls([the.webhooks, answers])]);
  expect(broken).toEqual([]);
  expect(paths.map((path) => path.replace(/[\da-f]{40}|\d{6}/g, 'N'))).toEqual(
    expect.arrayContaining([
      ...['/acme', '/Copilot', '/apps/scanner', '/settings/installations/N', '/none/shop', '/acme/other/issues/1'],
      ...['issues/4', 'pull/2.diff', 'commit/N.diff', 'compare/N...N', 'runs/N', 'actions/runs/N/job/N'].map(
        (path) => `/${REPO}/${path}`,
      ),
    ]),
  );
});

test('what does not exist has a page that says so, and the crawl notices', async () => {
  const { admin, github } = the;
  await admin.openIssue(REPO, { title: 'Deleted' });
  await github.deleteIssue(REPO, 1);
  const page = await open(`${github.url}/${REPO}/issues/1`);
  expect(await page.getByRole('heading').innerText()).toBe('This Issue was deleted');

  const missing = ['issues/9', `commit/${'a'.repeat(40)}`, 'runs/1', '#nowhere'].map(
    (path) => `${github.url}/${REPO}/${path}`,
  );
  expect((await crawl(page, missing)).broken).toEqual(missing);
  await page.goto(missing[0]);
  expect(await page.getByRole('heading').innerText()).toBe('Not found');
});
