import { readOnlyToken } from '../../operator/api/access.ts';
import { TOKEN, useDashboard } from '../dashboard/browser.ts';
import { inOrder } from '../support/in-order.ts';
import { asks, done, FIX, gate, never, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const world = useWorld({ env: { CONTROL_API_TOKEN: TOKEN } });
const open = useDashboard(world);

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b><a href="javascript:alert(2)">go</a>';
const TITLE = `${MARKUP} ${'w'.repeat(120)}`;

let issue;

const step = inOrder();

step('an Issue appears, shows hostile text as text, and is stopped, retried and told by keyboard', async () => {
  const page = await open();
  await page.getByText('No work yet').waitFor();
  expect(page.url()).not.toContain(TOKEN);

  const speaks = gate(run(`echo '${MARKUP}' | tr a-z A-Z`));
  const agent = turns([speaks, never], [asks(`Is ${MARKUP} right?`)], [run(FIX), done()]);
  issue = await world.label(TITLE, { agent });
  await page.tabTo(page.row('Running', issue));
  await page.keyboard.press('Enter');
  await page.shows(TITLE);
  await page.tabTo(page.getByRole('textbox'));
  await page.keyboard.type('Round half');
  speaks.open();
  await page.shows(MARKUP.toUpperCase(), page.locator('[data-type=output]'));
  await page.keyboard.type(' up');

  await page.tabTo(page.getByRole('button', { name: 'Stop' }));
  await page.keyboard.press('Enter');
  await page.row('Stopped', issue).waitFor();
  await page.getByRole('button', { name: 'Retry' }).waitFor();
  await page.tabTo(page.getByRole('button', { name: 'Retry' }));
  await page.keyboard.press('Space');
  await page.row('Needs you', issue).waitFor();
  await page.shows(`question: Is ${MARKUP} right?`);
  expect(await page.locator('main').locator('img, b, [href^=javascript]').count()).toBe(0);
  expect(await page.row('Needs you', issue).textContent()).toContain(TITLE);

  await page.getByRole('button', { name: 'Answer' }).waitFor();
  await page.tabTo(page.getByRole('textbox'));
  await page.keyboard.press('Control+Enter');
  await page.shows('ready for a person', page.row('Needs you', issue));
  expect(issue.calls.at(-1).prompts.at(-1)).toContain('Round half up');
  expect(await page.getByRole('textbox').inputValue()).toBe('');
  await page.shows("stop from the API token's holder", page.region('Timeline'));
  const pull = await page.getByRole('link', { name: 'Pull request', exact: true }).getAttribute('href');
  expect(pull).toBe((await issue.status()).pullRequest);
});

step('on a dark phone, the read-only token sees all and steers nothing, and GitHub is not asked', async () => {
  // An Issue in review is looked at on GitHub now and then, whoever watches.
  await issue.unlabel();
  await issue.ends();
  await world.github.webhooksSettled();
  const asked = world.github.requests().length;

  const viewport = { width: 320, height: 640 };
  const page = await open({ token: readOnlyToken(TOKEN), colorScheme: 'dark', viewport, hasTouch: true });
  const width = () => page.evaluate('document.documentElement.scrollWidth');
  await page.shows(world.control.host, page.region('Hosts'));
  await page.shows('tokens today', page.region('Spend'));
  await page.row('Stopped', issue).waitFor();
  expect(await width()).toBe(viewport.width);

  await page.row('Stopped', issue).tap();
  await page.shows(MARKUP.toUpperCase(), page.locator('[data-type=output]'));
  expect(await width()).toBe(viewport.width);
  expect(await page.getByText('Read-only').isVisible()).toBe(true);
  expect(await page.getByRole('button').allTextContents()).toEqual(['Sign out']);
  expect(await page.getByRole('textbox').count()).toBe(0);

  const brightness = async (property) =>
    Number(/\d+/.exec(await page.evaluate(`getComputedStyle(document.body).${property}`))[0]);
  expect(await brightness('backgroundColor')).toBeLessThan(await brightness('color'));
  await page.emulateMedia({ colorScheme: 'light' });
  expect(await brightness('backgroundColor')).toBeGreaterThan(await brightness('color'));
  expect(world.github.requests().slice(asked)).toEqual([]);
});
