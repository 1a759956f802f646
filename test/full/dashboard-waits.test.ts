import { TOKEN, useDashboard } from '../dashboard/browser.ts';
import { projects, withPull, writes } from '../world/pulls.ts';
import { SHOP, useWorld } from '../world/world.ts';

const world = useWorld({ repos: projects(['shop']), env: { CONTROL_API_TOKEN: TOKEN } });
const open = useDashboard(world);

async function pageOf(issue) {
  const page = await open();
  await page.locator(`a[href="#issue=${encodeURIComponent(issue.name)}"]`).click();
  return page;
}

test('an adopted pull request has a page, which links to it once', async () => {
  const colleague = world.github.as('colleague');
  await colleague.createBranch(SHOP, 'theirs');
  await colleague.commitFile(SHOP, { path: 'theirs', content: '1', branch: 'theirs' });
  const { number } = await colleague.openPull(SHOP, { title: 'Their change', head: 'theirs', base: 'main' });
  const pull = withPull(Object.assign(world.adopt(SHOP, number, writes('work')), { branch: 'theirs' }));
  await pull.label();
  await pull.reaches('in-review');
  const theirs = pull.head();
  await pull.postStatus('ci', 'failure');
  await pull.movesFrom(theirs);
  await pull.reaches('in-review');

  const page = await pageOf(pull);
  await page.shows('Their change');
  await page.shows('Changed work.');
  const link = (name) => page.getByRole('link', { name, exact: true });
  expect(await link('Pull request').getAttribute('href')).toBe(pull.pulls[0].htmlUrl);
  expect(await link('Issue').count()).toBe(0);
});
