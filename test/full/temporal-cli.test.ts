import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { dashboardLink, readOnlyToken } from '../../operator/api/access.ts';
import { LAUNCHER } from '../cli/launch.ts';
import { launchBrowser, openPage, TOKEN } from '../dashboard/browser.ts';
import { inOrder } from '../support/in-order.ts';
import { processesWith } from '../world/processes.ts';
import { asks, done, FIX, run, turns } from '../world/scripts.ts';
import { SHOP, useWorld } from '../world/world.ts';

// With no webhooks and an hour between polls, only the commands can have had the effects.
const world = useWorld({ embedded: true, webhooks: false, env: { CONTROL_API_TOKEN: TOKEN } });

const PAGE = readFileSync('docs/guide/temporal.md', 'utf8');
const ACTIONS = [...PAGE.matchAll(/^# (.*)\n(temporal .*)\n(?:# )?tctl /gm)].map(([, name, line]) => ({ name, line }));
const ran = new Set();

async function shell(line) {
  const connection = `--address 127.0.0.1:${world.config.temporal.port} --namespace default`;
  const env = { PATH: process.env.PATH, HOME: world.dir };
  return (await execa('sh', ['-c', line.replace('temporal', `temporal ${connection}`)], { env, extendEnv: false }))
    .stdout;
}

/** Runs the page's line under the comment that starts so, with real names in place of the examples. */
function operator(comment, issue) {
  const { line } = ACTIONS.find(({ name }) => name.startsWith(comment));
  ran.add(line);
  const names = {
    'issue-123456-12': issue?.workflowId,
    'acme/shop#12': issue?.name,
    'build-7-3fa9c2': world.control.host,
  };
  return shell(line.replace(new RegExp(Object.keys(names).join('|'), 'g'), (example) => names[example]));
}

const answerIn = (output) => JSON.parse(/QueryResult\s+(.*)/s.exec(output)[1]);
const queue = async () => answerIn(await operator('Ask the queue'));

/** An Issue whose agent has made its edit and then runs a command that never ends. */
async function busyIssue() {
  const seconds = `${randomInt(1e8, 1e9)}`;
  const issue = await world.label('Fix the total', {
    agent: turns([run(`${FIX}; s=${seconds}; sleep $s.5`)], [done()]),
  });
  await world.wake(issue);
  await world.eventually(() => expect(processesWith(`${seconds}.5`)).toHaveLength(1));
  expect((await world.queue()).running).toMatchObject([{ issue: issue.name }]);
  const isFreed = () =>
    world.eventually(async () => {
      expect(processesWith(`${seconds}.5`)).toEqual([]);
      expect((await world.queue()).running).toEqual([]);
    });
  return { issue, isFreed };
}

/** Polls, and waits until every poll has ended. */
async function poll() {
  const schedule = world.temporal.schedule.getHandle('discovery');
  const before = (await schedule.describe()).info.numActionsTaken;
  await operator('Poll');
  await world.eventually(async () => {
    const { numActionsTaken, recentActions } = (await schedule.describe()).info;
    expect(numActionsTaken).toBeGreaterThan(before);
    for (const { action } of recentActions)
      await world.temporal.workflow.getHandle(action.workflow.workflowId).result();
  });
}

const TITLE = 'Fix <b>the</b> [total](http://127.0.0.1:1) ![](/picture)';
let first;

const step = inOrder();

step('a poll finds an Issue, and list, describe and the queries show it in the paused queue', async () => {
  await operator('Pause the queue');
  await operator('Pause one repository');
  await poll();
  first = await world.label(TITLE, { agent: turns([asks('Which endpoint?')], [run(FIX), done()]) });
  await poll();
  await first.reaches('queued', /paused/i);

  expect(await operator("Find an Issue's workflow", first)).toContain(first.workflowId);
  expect(await operator('List what needs a person')).not.toContain(first.workflowId);
  expect(await operator('Describe', first)).toMatch(/Memo.*queued/);
  const status = answerIn(await operator('Ask an Issue', first));
  expect(status).toMatchObject({ issue: first.name, title: TITLE, phase: 'queued' });
  for (const field of Object.keys(status)) expect(PAGE).toContain(`\`${field}\``);
  expect(await queue()).toMatchObject({ paused: true, pausedRepos: [SHOP], next: [{ issue: first.name }] });
  expect(answerIn(await operator("Ask for an Issue's position", first))).toMatchObject({ issue: first.name, place: 1 });
});

step('wake makes it read GitHub, and retry continues it', async () => {
  await first.comment('/control stop');
  await operator('Wake', first);
  await first.reaches('stopped', 'maintainer');
  await operator('Retry', first);
  await first.reaches('queued');
  expect(await operator('Send a stop as an Update', first)).toMatch(/Result.*stop/i);
  await first.reaches('stopped', 'operator');
  await operator('Retry', first);
  await first.reaches('queued');
});

step('each pause is undone by its own resume', async () => {
  await operator('Resume the queue');
  const between = await queue();
  await operator('Resume one repository');
  expect(between).toMatchObject({ paused: false, pausedRepos: [SHOP], grants: 0 });
  await first.reaches('needs-you');
  await world.eventually(async () => expect(await operator('List what needs a person')).toContain(first.workflowId));
  expect(answerIn(await operator("Ask for an Issue's position", first))).not.toHaveProperty('place');
});

const NOT_DECODABLE = '--input \'"x"\' --input-meta encoding=unheard/of';

for (const [target, name, input, note] of [
  ['an Issue', 'tell', '', 'must be a JSON string'],
  ['an Issue', 'stpo', '', 'The signal "stpo" was ignored'],
  ['an Issue', 'tell', `--input '{"text": 1}'`, 'must be a JSON string'],
  ['an Issue', 'order', '--input null', 'it is for the API'],
  ['an Issue', 'tell', NOT_DECODABLE, 'must be a JSON string'],
  ['the scheduler', 'pause', '--input 7', 'A pause signal was ignored'],
  ['the scheduler', "'<b>halt'", '', 'The signal "?b?halt" was ignored'],
  ['the scheduler', 'drain', `--input '"nowhere"'`, 'must be one of the hosts'],
  ['the scheduler', 'pause', NOT_DECODABLE, 'A pause signal was ignored'],
  ['the scheduler', 'configure', '--input {}', 'A configure signal was ignored'],
]) {
  step(`${target} ignores ${name} ${input}, and leaves a note`, async () => {
    const workflow = target === 'an Issue' ? first.workflow : world.scheduler;
    await shell(`temporal workflow signal --workflow-id ${workflow.workflowId} --name ${name} ${input}`);
    const unchanged = target === 'an Issue' ? { phase: 'needs-you', sessions: 1 } : { paused: false, pausedRepos: [] };
    expect(await workflow.query('status')).toMatchObject({ ...unchanged, note: expect.stringContaining(note) });
  });
}

step('both go on after that: a tell reaches the agent, and a newer note replaces the old', async () => {
  await operator('Tell', first);
  await first.reaches('in-review');
  expect(first.calls.at(-1).prompts.at(-1)).toContain('Keep the old endpoint.');

  await first.comment('/control dance');
  expect((await first.settles()).note).toContain('was not understood');
  await first.workflow.signal('mrege');
  expect((await first.settles()).note).toContain('mrege');
});

step('the web UI shows the title as text, the links, the status and the steps, and stays on loopback', async () => {
  const origin = `http://127.0.0.1:${world.config.temporal.ui_port}`;
  const browser = await launchBrowser();
  try {
    const address = `${origin}/namespaces/default/workflows/${first.workflowId}`;
    const page = await openPage(browser, address);
    for (const token of ['wrong', TOKEN]) {
      await page.getByLabel('API token').fill(token);
      await page.getByRole('button', { name: 'Sign in' }).click();
      if (token !== TOKEN) await page.getByText('The token is wrong.').waitFor();
    }
    for (const step of ['Read GitHub and decide', `Session 2 of ${first.name}`, /Verify \w{7}/, /Publish \w{7}/])
      await page.getByText(step).first().waitFor({ state: 'attached' });

    await page.getByText('User Metadata').click();
    const details = page.frameLocator('iframe[src*="in-review"]');
    const { url, pullRequest, reason } = await first.status();
    expect(await details.getByRole('heading').textContent()).toBe(TITLE);
    expect(await details.locator('body').innerText()).toContain(`in-review: ${reason}`);
    expect(await details.locator('body').innerText()).toMatch(/The signal .mrege. was ignored/);
    expect(await details.getByRole('link', { name: SHOP }).getAttribute('href')).toBe(url);
    expect(await details.getByRole('link', { name: 'Pull request' }).getAttribute('href')).toBe(pullRequest);
    expect(await details.locator('img, b').count()).toBe(0);
    expect(page.asked.filter((asked) => !asked.startsWith(`${origin}/`))).toEqual([]);
  } finally {
    await browser.close();
  }
});

step("the dashboard's link signs in to the UI with its token, and only the full one can act there", async () => {
  const browser = await launchBrowser();
  async function follow(token) {
    const link = `${dashboardLink(`http://${world.config.listen.api}`, token)}&issue=${encodeURIComponent(first.name)}`;
    const dashboard = await openPage(browser, link);
    const opened = dashboard.context().waitForEvent('page');
    await dashboard.getByRole('link', { name: 'Workflow' }).click();
    const page = await opened;
    await page.getByText('User Metadata').click();
    await page.frameLocator('iframe[src*="in-review"]').getByRole('heading').waitFor();
    expect(page.url()).not.toContain('token');
    expect(await page.evaluate('document.cookie')).not.toContain('control-temporal');
    return page;
  }
  try {
    const reader = await follow(readOnlyToken(TOKEN));
    expect(await reader.getByRole('button', { name: 'Request Cancellation' }).isDisabled()).toBe(true);
    await reader.close();

    const page = await follow(TOKEN);
    await page.getByRole('button', { name: 'Request Cancellation' }).click();
    await page.getByRole('dialog').getByRole('button', { name: 'Confirm' }).click();
    await world.eventually(async () => expect((await first.workflow.describe()).status.name).toBe('CANCELLED'));
  } finally {
    await browser.close();
  }
});

step("about prints a link with the caller's own token, and no token reaches a reply, the log or GitHub", async () => {
  const about = async (token, ...flags) => {
    const env = { CONTROL_API_URL: `http://${world.config.listen.api}`, CONTROL_API_TOKEN: token };
    return (await execa(LAUNCHER, ['about', ...flags], { env })).stdout;
  };
  for (const token of [TOKEN, readOnlyToken(TOKEN)]) {
    const [link] = /http:\S+/.exec(await about(token));
    expect([new URL(link).searchParams.get('token'), (await fetch(link)).status]).toEqual([token, 200]);
  }
  const elsewhere = [await about(TOKEN, '--json'), ...world.log, JSON.stringify(world.github.writes())];
  expect(elsewhere.join()).not.toContain('token=');
});

step('stop frees the sandbox and the slot, and retry delivers the work that was kept', async () => {
  const { issue, isFreed } = await busyIssue();
  await operator('Stop', issue);
  await isFreed();
  await issue.reaches('stopped', 'Stopped by an operator');
  await operator('Retry', issue);
  await issue.reaches('in-review');
});

for (const [action, end, words] of [
  ['Cancel', 'CANCELLED', 'a cancel in Temporal'],
  ['Terminate', 'TERMINATED', 'terminated in Temporal'],
]) {
  step(`${action} frees the sandbox and the slot and tells the Issue, and no poll restarts it`, async () => {
    const { issue, isFreed } = await busyIssue();
    await operator(action, issue);
    await isFreed();
    await world.eventually(async () => expect((await issue.workflow.describe()).status.name).toBe(end));
    if (action === 'Cancel') expect(issue.statusComments).toEqual([expect.stringContaining(words)]);

    await poll();
    await issue.reaches('stopped', words);
    await poll();
    expect(await issue.settles()).toMatchObject({ phase: 'stopped', sessions: 1 });
    expect(issue.calls).toHaveLength(1);
    expect(await world.queue()).toMatchObject({ running: [], waiting: 0 });
  });
}

step('drain takes a session off its host and back into the queue', async () => {
  const { issue, isFreed } = await busyIssue();
  await operator('Drain');
  await isFreed();
  await issue.reaches('queued');
  expect((await queue()).hosts).toMatchObject([{ name: world.control.host, drained: true, running: 0 }]);
});

step('every temporal line of the page has been run, and says what tctl has for it', () => {
  expect([...ran].sort()).toEqual(PAGE.match(/^temporal .*/gm).sort());
});
