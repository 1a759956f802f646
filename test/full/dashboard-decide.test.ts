import { execa } from 'execa';
import { LAUNCHER } from '../cli/launch.ts';
import { TOKEN, useDashboard } from '../dashboard/browser.ts';
import { planBlock, withChallenger } from '../world/contract.ts';
import { owner, withGraph, writer } from '../world/graphs.ts';
import { Operator } from '../world/operator.ts';
import { opened, project, writes } from '../world/pulls.ts';
import { asks, done, FIX, gate, run, shop, turns } from '../world/scripts.ts';
import { SECRETS, SHOP, useWorld } from '../world/world.ts';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
const LINK = '[go](javascript:alert(2)) ![seen](http://tracker.invalid/x.png)';
const world = useWorld({
  repos: {
    [SHOP]: shop(`verify: ["echo '${MARKUP}'", sh check.sh]\n`),
    'acme/auto': project('merge: auto\nroute: { paths: [work] }\n'),
    'acme/graph': project(),
    'acme/typo': shop('verfy: [true]\n'),
    'acme/bare': shop('setup: ["echo no compiler here; exit 3"]\n'),
  },
  env: { CONTROL_API_TOKEN: TOKEN },
  config: { budget: { repairs: 1 }, recovery: { checkpoint_every: '1s' } },
});
const api = new Operator(world);
const open = useDashboard(world);
const control = async (...args) =>
  (await execa(LAUNCHER, [...args, '--config', world.configFile], { env: { CONTROL_API_TOKEN: TOKEN } })).stdout;

async function pageOf(issue) {
  const page = await open();
  await page.locator(`a[href="#issue=${encodeURIComponent(issue.name)}"]`).click();
  return Object.assign(page, {
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    offers: (...names) =>
      world.eventually(async () =>
        expect(await page.region('Actions').getByRole('button').allTextContents()).toEqual(names),
      ),
    hasNoMarkup: async () => expect(await page.locator('main').locator('img, b, [href^=javascript]').count()).toBe(0),
  });
}

test('a change shows in mid-turn, and after it has failed, with the output of each check of each attempt', async () => {
  const edit = (to) => `echo 'echo ${to}' > total.sh`;
  const hostile = `printf '${MARKUP} \\342\\200\\256 \\033[2J ${SECRETS.MODEL_KEY}\\n' > '<img src=x onerror=alert(1)>'`;
  const removes = gate(run('rm ./?img*'));
  const agent = turns([run(`${edit(10)}; ${hostile}`), removes, done()], [run(edit(20)), done()]);
  const issue = await world.label('Fix the total', { agent });
  const page = await pageOf(issue);
  const change = page.region('Change');
  await page.shows('+echo 10', change);
  await page.shows(`+${MARKUP} ‹U+202E› ‹U+001B›[2J [secret]`, change);
  await page.shows('not verified or published', change);
  await page.offers('Tell', 'Stop');
  await page.hasNoMarkup();
  const printed = await control('diff', issue.name);
  expect(printed).toContain('-echo $((1 - 2))\n+echo 10');
  expect(printed).toContain('<U+202E>');
  expect(printed).not.toMatch(/[^\P{Cc}\n\t]|\u202e|sk-planted/u);

  removes.open();
  await issue.reaches('needs-you', 'still fails');
  await page.shows('+echo 20', change);
  await page.shows('which is not published', change);
  await page.shows('expected 3, got 20', page.region('Detail'));
  const runs = page.region('Checks').getByRole('listitem');
  await world.eventually(async () =>
    expect(await runs.locator('pre').allTextContents()).toEqual([
      MARKUP,
      'expected 3, got 20',
      MARKUP,
      'expected 3, got 10',
    ]),
  );
  await page.shows('failed with exit code 1', page.region('Evidence'));
  expect(await page.region('Timeline').locator('[data-state=failed]').count()).toBe(2);
  await page.shows('Use “Retry” to check again');
  await page.offers('Tell', 'Retry', 'Stop');
  await page.hasNoMarkup();

  expect(await control('checks', issue.name)).toMatch(/got 20[\s\S]*got 10/);
  expect(await control('explain', issue.name)).toContain(`agent-control retry '${issue.name}'`);
  const seed = `${world.dir}/seeds/${SHOP}`;
  await execa('git', ['apply', '--check'], { cwd: seed, input: `${await control('diff', issue.name)}\n` });
});

test('a long question shows in full; its answer outlasts a reload and a lost reply, and is stored once', async () => {
  const question = `## Which one?\n\n${MARKUP} ${LINK}\n\n${'- a **choice**\n'.repeat(200)}\nThe last words.`;
  const issue = await world.label('Ask', { agent: turns([asks(question)], [run(FIX), done()]) });
  const page = await pageOf(issue);
  await page.region('Question').getByRole('heading', { name: 'Which one?' }).waitFor();
  await page.shows('The last words.', page.region('Question'));
  await page.shows(MARKUP, page.region('Question'));
  await page.hasNoMarkup();

  await api.post('pause');
  await page.getByRole('textbox').fill(`The first ${MARKUP}`);
  await page.route('**/api/tell', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.press('Answer');
  await page.shows('It is safe to send it again.');
  await page.reload();
  await page.shows(`The first ${MARKUP}`, page.region('Kept for the agent'));
  expect(await page.getByRole('textbox').inputValue()).toBe(`The first ${MARKUP}`);
  await page.press('Tell');
  await page.shows('The message is kept');
  await issue.settles();
  await issue.reaches('queued', '1 message is kept');
  await page.shows(/^kept$/, page.region('Timeline'));
  await page.hasNoMarkup();

  await api.post('resume');
  expect(await issue.reaches('in-review')).not.toContain('is kept');
  await page.shows(/^delivered$/, page.region('Timeline'));
  expect(issue.calls.at(-1).raw.match(/The first </g)).toHaveLength(1);
});

test('a plan is read and approved, a path is allowed, and the receipt links its commits', async () => {
  const plan = {
    status: 'plan',
    summary: `Edit **one** file. ${LINK}`,
    paths: ['total.sh'],
    goal: MARKUP,
    steps: ['Use a plus'],
  };
  const agent = turns([{ result: plan }], [run(`${FIX}; echo x > extra`), done()], [done()]);
  const issue = await world.label('Plan', { labels: ['plan-first', 'agent'], agent });
  const page = await pageOf(issue);
  await page.region('Plan').locator('strong', { hasText: /^one$/ }).waitFor();
  for (const text of [MARKUP, 'Use a plus', 'total.sh']) await page.shows(text, page.region('Plan'));
  await page.shows('you can use “Approve plan”');
  await page.offers('Approve plan', 'Tell', 'Stop');
  await page.hasNoMarkup();
  expect(await api.post('approve', { issue: issue.name, subject: 'plan', revision: 2 })).toMatchObject({
    status: 409,
  });
  await page.region('Plan').locator('summary').click();
  for (const _ of ['one update', 'another']) await page.waitForResponse('**/api/explain?*');
  expect(await page.region('Plan').locator('details').getAttribute('open')).toBeNull();
  await page.press('Approve plan');

  await page.press('Allow extra');
  await page.row('Needs you', issue).and(page.locator('[data-phase=in-review] > *')).waitFor();
  await page.shows('which is published', page.region('Change'));
  expect(issue.changedFiles()).toEqual(['extra', 'total.sh']);

  const { headSha } = issue.pulls[0];
  await world.github.reportCheck(SHOP, headSha, { name: MARKUP, conclusion: 'success' });
  await issue.merge();
  const receipt = page.region('Receipt');
  await page.shows(`${MARKUP} passed`, receipt);
  const links = await receipt.getByRole('link').evaluateAll((all) => all.map(({ href }) => href));
  expect(links).toContain(issue.pulls[0].htmlUrl.replace(/pull\/\d+$/, `commit/${headSha}`));
  await page.offers();
  await page.hasNoMarkup();

  // Once the stored files have expired, GitHub has the change.
  await world.store.remove(`issues/${issue.workflowId}`);
  expect((await api.get('diff', { issue: issue.name })).body).toMatchObject({
    source: 'pull-request',
    files: [
      { path: 'extra', added: 1 },
      { path: 'total.sh', removed: 1 },
    ],
  });
});

test('failed CI is in the timeline, and a head is approved from the page', async () => {
  const agent = withChallenger({ author: writes('work') });
  const issue = await opened(world, 'auto', agent, { body: planBlock() });
  await issue.reaches('in-review', "a person's approval");
  const first = issue.head();
  await issue.postStatus('ci', 'failure');
  const head = await issue.movesFrom(first);
  await issue.postStatus('ci', 'success');

  const page = await pageOf(issue);
  await page.shows(`CI on ${first.slice(0, 7)}: ci failed.`, page.region('Timeline'));
  await page.offers(`Approve ${head.slice(0, 7)}`, 'Tell', 'Stop');
  expect((await api.post('approve', { issue: issue.name, subject: first })).status).toBe(409);
  await page.press(`Approve ${head.slice(0, 7)}`);
  await issue.reaches('done');
});

test("a node's diff has its own work alone, and its effect is read and approved from the page", async () => {
  const deploy = owner('deploy', { role: 'effect-owner', objective: `Deploy ${MARKUP}`, needs: ['ui'] });
  const issue = await withGraph(
    world,
    [writer('api'), writer('ui', { needs: ['api'] }), deploy],
    {},
    { repo: 'acme/graph' },
  );
  const page = await pageOf(issue);
  await page.shows(`Deploy ${MARKUP}`, page.region('Effects to approve'));
  await page
    .region('Work graph')
    .getByRole('button', { name: /^ui passed/ })
    .click();
  await page.shows('+by ui', page.region('Change'));
  expect(await page.region('Change').locator('bdi').allTextContents()).toEqual(['ui/work']);
  await page.hasNoMarkup();

  expect((await api.post('approve', { issue: issue.name, subject: 'deploy', revision: 1 })).status).toBe(409);
  await page.press('Approve deploy');
  await issue.shows({ deploy: 'passed' });
});

test.each([
  ['a mistake in the policy', { repo: 'acme/typo' }, 'verfy'],
  ['a failed set-up', { repo: 'acme/bare' }, 'no compiler here'],
  ['a refused graph', { body: '```control-graph\nnodez: []\n```' }, 'nodez'],
])('%s shows the detail that the comment has', async (_, options, detail) => {
  const issue = await world.label('Blocked', options);
  await issue.reaches('needs-you', detail);
  const page = await pageOf(issue);
  await page.shows(detail, page.region('Detail'));
  expect(await control('explain', issue.name)).toMatch(new RegExp(`Detail\n[^]*${detail}[^]*Facts`));
});

test('an Issue that has lost its label is run again from the page', async () => {
  const issue = await world.label('Again', { agent: turns([asks('Why?')]) });
  await issue.reaches('needs-you');
  await issue.unlabel();
  const page = await pageOf(issue);
  await page.offers('Run');
  await page.shows('Use “Run” to continue.');
  await page.press('Run');
  await world.eventually(async () => expect((await issue.record()).approvals).toHaveLength(2));
});
