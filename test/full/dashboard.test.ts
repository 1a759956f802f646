import { range } from 'es-toolkit';
import { firstStatus } from '../../core/messages.ts';
import { keys } from '../../core/store-keys.ts';
import { TOKEN, useDashboard } from '../dashboard/browser.ts';
import { inOrder } from '../support/in-order.ts';
import { done, FIX, gate, run, turns } from '../world/scripts.ts';
import { useWorld } from '../world/world.ts';

const world = useWorld({ env: { CONTROL_API_TOKEN: TOKEN }, config: { temporal: { ui_url: 'http://127.0.0.1:1' } } });
const open = useDashboard(world);

let issue;

/** A workflow that no worker runs. The API lists it from its memo, as it does any other. */
function listed(number, status) {
  const workflowId = `issue-1-${number}`;
  return world.temporal.workflow.start('issue', {
    workflowId,
    taskQueue: 'unserved',
    memo: { status: { ...firstStatus(`acme/big#${number}`, workflowId), ...status } },
  });
}

test('without a token it asks for one, refuses a wrong one, and keeps the right one for the tab', async () => {
  const page = await open({ token: '' });
  await page.getByLabel('API token').waitFor();
  await page.keyboard.type('wrong\n');
  await page.shows('The token is wrong.', page.getByRole('alert'));
  await page.keyboard.type(`${TOKEN}\n`);
  await page.getByText('No work yet').waitFor();
  await page.reload();
  await page.getByText('No work yet').waitFor();
  expect(await page.evaluate('localStorage.length + document.cookie.length')).toBe(0);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.reload();
  await page.getByLabel('API token').waitFor();
});

const step = inOrder();

step('a row keeps its focus and selection as it moves from the queue to delivery, and then has a receipt', async () => {
  await world.scheduler.signal('pause');
  const finishes = gate(done());
  issue = await world.label('Fix the total', { agent: turns([run(FIX), finishes]) });
  const page = await open();
  await page.getByText('The queue is paused.').waitFor();
  await page.shows('place 1', page.row('Queued', issue));
  await page.row('Queued', issue).focus();
  await page.getByText('Fix the total').evaluate(({ firstChild: text }) => {
    text.ownerDocument.getSelection().setBaseAndExtent(text, 4, text, 13);
  });

  await world.scheduler.signal('resume');
  await page.row('Running', issue).waitFor();
  await page.shows('1 of 4', page.region('Hosts'));
  finishes.open();
  await issue.reaches('in-review');
  await issue.merge();
  await page.row('Delivered', issue).waitFor();
  expect(await page.evaluate('String(getSelection())')).toBe('the total');

  await page.keyboard.press('Enter');
  await page.shows('sh check.sh passed', page.region('Receipt'));
  await page.shows(issue.git('rev-parse', 'HEAD').slice(0, 7), page.region('Receipt'));
  const href = (name) => page.getByRole('link', { name, exact: true }).getAttribute('href');
  expect(await href('Issue')).toBe((await issue.status()).url);
  expect(await href('Workflow')).toBe(
    `http://127.0.0.1:1/namespaces/${world.config.temporal.namespace}/workflows/${issue.workflowId}`,
  );
  await page.keyboard.press('Escape');
  await page.row('Delivered', issue).and(page.locator(':focus')).waitFor();
});

step('a long transcript opens at its end and follows it, unless the reader has scrolled away', async () => {
  const append = (chunk, numbers) => {
    const event = (number) => ({ at: new Date().toISOString(), session: 2, type: 'message', text: `Line ${number}.` });
    const lines = numbers.map((number) => `${JSON.stringify(event(number))}\n`);
    return world.store.write(keys.transcript(issue, 99, chunk), lines.join(''));
  };
  await append(0, range(450));
  const page = await open();
  await page.row('Delivered', issue).click();
  const log = page.getByRole('log');
  const toEnd = () => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  await page.shows('Line 449.');
  expect(await log.locator('.event').count()).toBe(200);
  await append(1, range(450, 460));
  await page.shows('Line 459.');
  expect(await toEnd()).toBeLessThan(2);

  await log.evaluate((box) => box.scrollTo(0, 100));
  await append(2, [460]);
  await page.shows('Line 460.');
  expect(await log.evaluate((box) => box.scrollTop)).toBe(100);

  await page.getByRole('button', { name: 'Show from the beginning' }).click();
  await page.shows('Session 1');
  await page.shows('Line 460.');
  expect(await log.getByText(/^Line/).allTextContents()).toEqual(range(461).map((number) => `Line ${number}.`));
  expect(await log.evaluate((box) => box.scrollTop)).toBe(0);
});

step('a long queue pages, and hides no group behind it', async () => {
  await Promise.all(range(1, 76).map((number) => listed(number, { title: `Task ${number}` })));
  const page = await open();
  const titles = () => page.region('Queued').locator('.title').allTextContents();
  await page.getByRole('button', { name: 'Show 50 more' }).waitFor();
  await page.row('Delivered', issue).waitFor();
  expect(await titles()).toHaveLength(10);

  await page.getByRole('button', { name: 'Show 50 more' }).press('Enter');
  await page.getByRole('button', { name: 'Show 15 more' }).waitFor();
  await page.keyboard.press('ArrowDown');
  expect(await page.locator(':focus .title').textContent()).toBe('Task 11');
  await page.getByRole('button', { name: 'Show 15 more' }).click();
  await page.getByText('Task 75').waitFor();
  expect(await titles()).toEqual(range(1, 76).map((number) => `Task ${number}`));
});

step('only http and https addresses become links', async () => {
  const page = await open();
  await page.route('**/api/status?issue=*', async (route) => {
    const response = await route.fetch();
    const json = await response.json();
    for (const each of json.issues ?? []) each.url = 'javascript:alert(1)';
    await route.fulfill({ response, json });
  });
  await page.row('Delivered', issue).click();
  await page.shows('Fix the total');
  expect(await page.getByRole('article').locator('.summary .out').allTextContents()).toEqual([
    'Pull request',
    'Workflow',
  ]);
  await page.unrouteAll({ behavior: 'wait' });
});

test('a hidden tab asks only for its count, and catches up when it is shown', async () => {
  const page = await open();
  await page.clock.install();
  await page.reload();
  await page.shows('tokens today', page.region('Spend'));
  await page.evaluate(`
    Object.defineProperty(document, 'hidden', { value: true, configurable: true });
    const realFetch = fetch;
    var asked = [];
    fetch = (url, options) => (asked.push(url), realFetch(url, options));
  `);
  await page.clock.runFor(60_000);
  expect(await page.evaluate('asked')).not.toContain('api/spend?');
  expect(await page.evaluate('asked')).toContain('api/status?inbox=true&limit=1');
  await page.evaluate("delete document.hidden; document.dispatchEvent(new Event('visibilitychange'))");
  expect(await page.evaluate('asked')).toContain('api/spend?');
});

step('it says when Control is unreachable, loses no message, and works on with no worker', async () => {
  await world.scheduler.signal('pause');
  const waiting = await world.label('Wait a little');
  await waiting.reaches('queued');
  const page = await open();
  await page.evaluate(`location.hash = 'issue=acme/shop%23999'`);
  await page.shows('acme/shop#999', page.locator('article > .problem'));
  await page.evaluate(`location.hash = 'issue=${encodeURIComponent(waiting.name)}'`);
  await page.getByRole('textbox').fill('Keep this');
  await page.row('Delivered', issue).click();
  await page.shows('Fix the total');
  await page.goBack();
  await page.shows('Wait a little');

  await world.control.kill();
  await page.shows(/Control is unreachable\. This page was last updated at/, page.getByRole('alert'));
  await page.getByRole('button', { name: 'Tell' }).click();
  await page.shows('Control is unreachable.', page.getByRole('article').getByRole('status'));
  expect(await page.getByRole('textbox').inputValue()).toBe('Keep this');
  expect(await page.row('Delivered', issue).isVisible()).toBe(true);

  await world.start('serve');
  await page.shows('No worker is running', page.region('Hosts'));
  await page.getByText('Live', { exact: true }).waitFor();
  await page.getByRole('button', { name: 'Tell' }).click();
  await page.shows('The message is kept');
});
