import { chunk, range } from 'es-toolkit';
import { firstStatus } from '../../core/messages.ts';
import { keys } from '../../core/store-keys.ts';
import { TOKEN, useDashboard } from '../dashboard/browser.ts';
import { inOrder } from '../support/in-order.ts';
import { Operator } from '../world/operator.ts';
import { asks, done, FIX, run, shop, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

const SITE = 'acme/site';
const world = useWorld({
  repos: { [SHOP]: shop(), [SITE]: shop() },
  env: { CONTROL_API_TOKEN: TOKEN },
  config: { prices: { 'gpt-6.2-sol': { input: 20, output: 100 } } },
});
const api = new Operator(world);
const open = useDashboard(world);
const lists = (page, ...titles) =>
  world.eventually(async () => expect(await page.locator('.title').allTextContents()).toEqual(titles));
let asking;
let ready;
const step = inOrder();

step('a question and a pull request that is ready are in one list and in the count, under any filter', async () => {
  asking = await world.label('Ask about tax', { repo: SITE, labels: ['agent:pi'], agent: turns([asks('Which?')]) });
  ready = await world.label('Round the total', { agent: turns([run('touch nothing'), done()], [run(FIX), done()]) });
  const page = await open();
  await Promise.all([asking.reaches('needs-you'), ready.reaches('in-review')]);
  for (const issue of [asking, ready]) await page.row('Needs you', issue).waitFor();
  await world.eventually(async () => expect(await page.title()).toBe('(2) Control'));

  await page.getByRole('searchbox').fill('TOTAL');
  await lists(page, 'Round the total');
  await page.getByLabel('Agent').selectOption('pi');
  await page.getByText('No Issue matches.').waitFor();
  expect(new URL(page.url()).hash).toBe('#search=TOTAL&agent=pi');
  await page.getByRole('searchbox').fill('');
  await lists(page, 'Ask about tax');
  await page.reload();
  await lists(page, 'Ask about tax');
  expect(await page.getByLabel('Agent').inputValue()).toBe('pi');
  await world.eventually(async () => expect(await page.title()).toBe('(2) Control'));

  await page.evaluate(`location.hash = 'repo=${SHOP}&phase=in-review'`);
  await lists(page, 'Round the total');
  await page.getByText('Round the total').click();
  await page.getByRole('link', { name: 'Close' }).click();
  expect(new URL(page.url()).hash).toBe('#repo=acme%2Fshop&phase=in-review');
});

step('the figures say what became of the Issues, on a phone too', async () => {
  await ready.merge();
  await ready.reaches('done');
  const { body } = await api.get('stats');
  const cost = (await ready.status()).cost + (await asking.status()).cost;
  expect(body.total).toMatchObject({ started: 2, merged: 1, mergedWithoutRepair: 0, leftToPerson: 1 });
  expect(body.total.costPerMergeUsd).toBeCloseTo(cost);
  expect(body.total.secondsToMerge).toBeGreaterThanOrEqual(body.total.secondsToPullRequest - 1);
  expect(body.agents).toMatchObject([
    { name: 'codex', merged: 1, reasons: [] },
    { name: 'pi', merged: 0, reasons: [{ need: 'question', issues: 1 }] },
  ]);
  expect(body.models).toMatchObject([{ name: 'gpt-6.2-sol', started: 2 }]);

  const page = await open({ viewport: { width: 360, height: 740 } });
  await page.getByRole('link', { name: 'Is it paying off?' }).click();
  const row = page.getByRole('table', { name: 'By repository' }).getByRole('row', { name: SITE });
  await row.waitFor();
  expect(await row.getByRole('cell').allTextContents()).toEqual([
    ...'1000010',
    '–',
    '–',
    '–',
    'The agent has a question',
  ]);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
});

step('an Issue is found among thousands whose workflows are gone', async () => {
  const write = (number) => {
    const issue = { repoId: 1, number };
    const facts = { phase: 'done', agent: 'codex', title: `Old task ${number}`, since: new Date(number).toISOString() };
    const status = { ...firstStatus(`acme/old#${number}`, `issue-1-${number}`), ...facts };
    const journal = { decision: { step: 'end', status, facts: [] }, timeline: [] };
    return world.store.swapDocument(keys.journal(issue), undefined, JSON.stringify(journal));
  };
  for (const numbers of chunk(range(1, 2001), 100)) await Promise.all(numbers.map(write));

  const page = await open();
  await page.shows('2001', page.region('Delivered'));
  await page.row('Needs you', asking).waitFor();
  await page.getByRole('searchbox').fill('#17');
  await lists(page, 'Old task 17');
});
